import { FINDING_CODES, FINDING_TYPES } from '../../functions';
import { select } from '../config/config';
import { explainFinding, explainWorkload } from '../reports/explain';
import { InputError } from '../support/input-error';
import { didYouMean } from '../support/nearest';
import { quote } from '../support/wording';
import type { Invocation } from './arguments';
import type { CommandOutcome } from './outcome';
import { paintFor } from './output';
import { configsOf } from './settings';

import { read, requestOf } from './inputs';

export function explain(invocation: Invocation): CommandOutcome {
  const [target, ...paths] = invocation.operands;
  if (target === undefined) {
    throw new InputError('"krm-propagate explain" needs a KIND/NAME, such as Job/train, or the code of a finding');
  }
  if (!target.includes('/')) {
    const type = FINDING_TYPES.find(({ code }) => code === target);
    if (type !== undefined) return { stdout: explainFinding(type, paintFor(1)) };
    throw new InputError(
      `${quote(target)} is neither a KIND/NAME nor the code of a finding${didYouMean(target, FINDING_CODES)}`,
    );
  }
  const selection = select(...configsOf(invocation));
  const { text, failed } = explainWorkload(
    target,
    read(requestOf(invocation, paths), selection).set,
    selection,
    paintFor(1),
  );
  return { stdout: text, failed };
}
