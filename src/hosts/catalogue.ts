import { applyFlavors } from '../../functions/apply-flavors';
import { propagatePodMetadata } from '../../functions/propagate-pod-metadata';
import { propagateSnapshotMetadata } from '../../functions/propagate-snapshot-metadata';
import { validateAdmission } from '../../functions/validate-admission';
import { DOMAIN } from '../engine/annotations';
import { COMMON } from '../engine/common-findings';
import type { FindingType } from '../engine/finding';
import type { KrmFunction } from '../engine/function';
import { type Resource, typeKey } from '../k8s/resource';
import { TYPES } from '../k8s/types';
import { workloadKindOf } from '../kinds/table';
import { holdsConfiguration } from '../kueue/configuration';

/** In the order in which they run. */
export const FUNCTIONS: readonly KrmFunction[] = [
  propagatePodMetadata,
  propagateSnapshotMetadata,
  applyFlavors,
  validateAdmission,
];

export const FINDING_TYPES: readonly FindingType[] = [
  ...Object.values(COMMON),
  ...FUNCTIONS.flatMap((fn) => fn.findings),
];
export const FINDING_CODES = FINDING_TYPES.map(({ code }) => code);

export const CONFIG_API_VERSION = `${DOMAIN}/v1alpha1`;
export const ALL_FUNCTIONS_KIND = 'Propagate';
export const CONFIG_KINDS = [ALL_FUNCTIONS_KIND, ...FUNCTIONS.map((fn) => fn.configKind)];

/** JSON may spell any letter as an escape. */
const MENTIONS = /kueue|krm-propagate|\\[uxU]/;
const READ_TYPES = new Set(Object.values(TYPES).map(typeKey));

/** An alias may bring in text from outside the resource. */
function mayMentionUs({ origin: { fragment }, root }: Resource): boolean {
  return fragment.tree.hasAliases || MENTIONS.test(fragment.text.slice(root.start, root.end));
}

/**
 * Whether any function reads a resource; the others pass through as text. A Deployment or the like that names neither
 * Kueue nor this tool matters only `if-drawn-in` by another object.
 */
export function isRead(resource: Resource): boolean | 'if-drawn-in' {
  if (resource.is(TYPES.configMap)) return holdsConfiguration(resource);
  const kind = workloadKindOf(resource.type);
  if (kind?.servesPods === true && !mayMentionUs(resource)) return 'if-drawn-in';
  return kind !== undefined || READ_TYPES.has(resource.type);
}

/** Whether an object can make a workload Kueue's, or give it flavors, without a word in the workload itself. */
export function drawsIn(resource: Resource): boolean {
  if (resource.is(TYPES.localQueue)) return resource.name.includes('default');
  return resource.is(TYPES.workload) || resource.is(TYPES.configuration) || resource.is(TYPES.configMap);
}
