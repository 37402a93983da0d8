import type { Request } from '../apps/files';
import { select, type Selection } from '../config/config';
import { renderInPlace, renderStream } from '../manifests/render';
import { unifiedDiff } from '../reports/diff';
import { processResources } from '../run/run';
import type { Invocation } from './arguments';
import type { CommandOutcome } from './outcome';
import { paintFor } from './output';
import { configsOf } from './settings';

import { read, requestOf } from './inputs';

export function renderRequest(request: Request, selection: Selection, asDiff: boolean): CommandOutcome {
  const { set, inputs } = read(request, selection);
  const processed = processResources(set, { ...selection, mode: request.inPlace === true ? 'in-place' : 'render' });
  const outcome = { stdout: '', findings: processed.reported, failed: processed.failed };
  if (processed.failed) return outcome;
  if (request.inPlace !== true && !asDiff) return { ...outcome, stdout: renderStream(inputs, processed) };
  const changes = renderInPlace(inputs, processed);
  const paint = paintFor(1);
  const stdout = asDiff ? changes.map((change) => unifiedDiff(change, paint)).join('') : '';
  return { ...outcome, stdout, writes: request.inPlace === true ? changes : [] };
}

export function render(invocation: Invocation): CommandOutcome {
  const selection = select(...configsOf(invocation));
  return renderRequest(requestOf(invocation, invocation.operands), selection, invocation.flags.has('diff'));
}
