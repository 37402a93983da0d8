import { job } from '../../kinds/batch';
import type { Workload } from '../../kinds/workload';
import { nodeAt, type Path } from '../../resource/path';
import type { Resource } from '../../resource/resource';
import { InputError } from '../../support/input-error';
import { readNode } from '../../yaml/document';
import { textOf } from '../../yaml/node';
import { booleanValue } from '../../yaml/scalars';
import { type Issue, remark } from '../issue';
import { isExported } from './live';

/** Where Kueue and the tool that applies a queued workload work against each other. */

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const ARGO_CD_HOOK = 'argocd.argoproj.io/hook';

/** In an export the field is Kueue's, unless the record of the last apply shows that the manifest has it too. */
function appliedValue(resource: Resource, path: Path): string | undefined {
  if (!isExported(resource)) return textOf(nodeAt(resource.root, path));
  try {
    return textOf(nodeAt(readNode(LAST_APPLIED, resource.annotation(LAST_APPLIED) ?? ''), path));
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function suspendIssues({ kind: { suspend }, root, resource }: Workload): Issue[] {
  const value = suspend && appliedValue(resource, suspend);
  if (suspend === undefined || value === undefined) return [];
  const at = root.in(suspend);
  const effect = booleanValue(value) === false ? 'starts it outside quota while it waits' : 'stops it once it runs';
  const issue = remark('suspend-set', at, `Kueue owns this field, and applying ${value} again ${effect}`);
  return [isExported(resource) ? issue : { ...issue, fix: { op: 'remove', at } }];
}

function hookIssues({ kind, root, resource }: Workload): Issue[] {
  const phase = kind === job ? resource.annotation(ARGO_CD_HOOK) : undefined;
  if (phase === undefined || phase === 'Skip') return [];
  const deletes = resource.annotation(`${ARGO_CD_HOOK}-delete-policy`)?.includes('HookSucceeded') === true;
  const message = `Argo CD takes a queued hook Job for finished as soon as Kueue admits it: the sync goes on while it runs${deletes ? ', and HookSucceeded may delete it in mid-run' : ', and a failure no longer stops it'}`;
  return [remark('queued-hook', root.at('metadata', 'annotations', ARGO_CD_HOOK), message)];
}

/** For a workload that is queued as a whole. */
export function gitOpsIssues(workload: Workload): Issue[] {
  return [...suspendIssues(workload), ...hookIssues(workload)];
}
