import { QUEUE_NAME } from '../../k8s/kueue-keys';
import type { Workload } from '../../kinds/workload';
import type { Field } from '../../resource/field';
import { TYPES } from '../../resource/known-types';
import type { Cluster } from '../cluster/cluster';
import { type Entry, parentEntry, templateEntry } from './entries';

const DEFAULT_QUEUE = 'default';

/** How a workload comes to be in a queue. */
export interface Membership {
  /** The queue label, or where it would be. */
  readonly at: Field;
  /** Undefined where Kueue manages the workload although it names no queue. */
  readonly queueName: string | undefined;
  readonly by: 'label' | 'pod template label' | 'default';
  /** Kueue sees real pods, one at a time. */
  readonly asPods: boolean;
  readonly entry: Entry;
}

/** Kueue's `ApplyDefaultLocalQueue` and `WorkloadShouldBeSuspended`, for one object that its webhook sees. */
function queueOf(workload: Workload, cluster: Cluster, entry: Entry, asPods: boolean): Membership | undefined {
  const label = entry('labels', QUEUE_NAME);
  const at = label ?? workload.parent;
  const name = label === undefined ? undefined : (label.string() ?? '');
  const own = label?.parent?.parent === workload.parent || workload.kind.integration === 'pod';
  const labelled: Membership = { at, queueName: name, by: own ? 'label' : 'pod template label', asPods, entry };
  if (name !== undefined && name !== '') return labelled;
  if (cluster.inventory.find(TYPES.localQueue, DEFAULT_QUEUE, workload.resource.namespace).match !== 'none') {
    return { ...labelled, queueName: DEFAULT_QUEUE, by: 'default' };
  }
  return name !== undefined || cluster.configuration.managesUnlabelled ? labelled : undefined;
}

export function findMembership(workload: Workload, cluster: Cluster): Membership | undefined {
  const { integration, queuedAsPods } = workload.kind;
  const fromParent = parentEntry(workload);
  if (integration === undefined) {
    const at = fromParent('labels', QUEUE_NAME);
    const queueName = at?.string() ?? '';
    return at && queueName !== '' ? { at, queueName, by: 'label', asPods: false, entry: fromParent } : undefined;
  }
  const fromTemplate: Entry = (map, key) => templateEntry(workload, map, key);
  const fromEither: Entry = (map, key) => fromParent(map, key) ?? fromTemplate(map, key);
  const always = queuedAsPods === 'always';
  const asParent = cluster.isOn(integration) ? queueOf(workload, cluster, fromParent, always) : undefined;
  const byTemplate = queuedAsPods !== undefined && cluster.isOn('pod') && asParent?.queueName === undefined;
  const asPods = byTemplate ? queueOf(workload, cluster, fromTemplate, true) : undefined;
  return asPods ?? (asParent !== undefined && always ? { ...asParent, entry: fromEither } : asParent);
}
