import { select } from '../config/config';
import { readArgoEnvironment } from '../hosts/argocd';
import { InputError } from '../support/input-error';
import type { Invocation } from './arguments';
import type { CommandOutcome } from './outcome';
import { configsOf } from './settings';

import { renderRequest } from './render-command';

export function argocd(invocation: Invocation): CommandOutcome {
  if (invocation.operands.length > 0) {
    throw new InputError('"krm-propagate argocd" takes no path: it renders the current folder');
  }
  if (invocation.flags.has('context')) throw new InputError('under Argo CD, context is a parameter of the Application');
  const { options, request } = readArgoEnvironment(process.env);
  return renderRequest(request, select(...configsOf(invocation), { picks: undefined, options }), false);
}
