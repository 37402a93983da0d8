import { workloadKindOf } from '../kinds/table';
import { holdsConfiguration } from '../kueue/cluster/configuration';
import { TYPES } from '../resource/known-types';
import { type Resource, typeKey } from '../resource/resource';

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
