import type { MetadataMap } from '../k8s/metadata';
import { Field } from '../resource/field';
import type { Inventory } from '../resource/inventory';
import type { Resource } from '../resource/resource';
import type { PodSet, WorkloadKind } from './kind';
import { workloadKindOf } from './table';

/** A resource of a workload kind, opened for one reading: what goes wrong gathers in `root.problems`. */
export interface Workload {
  readonly resource: Resource;
  readonly kind: WorkloadKind;
  readonly root: Field;
  /** The metadata that Kueue reads, and that pod metadata is lifted to. */
  readonly parent: Field;
  readonly podSets: readonly PodSet[];
}

export function readWorkload(resource: Resource, inventory: Inventory): Workload | undefined {
  const kind = workloadKindOf(resource.type);
  if (kind === undefined) return undefined;
  const root = Field.of(resource);
  const parent = (kind.queuedObject === undefined ? root : root.in(kind.queuedObject)).at('metadata');
  return { resource, kind, root, parent, podSets: kind.podSets(root, inventory) };
}

/** One label or annotation of a pod set's pods. */
export function podEntry(podSet: PodSet, map: MetadataMap, key: string): Field | undefined {
  let found: Field | undefined;
  for (const holder of podSet.metadata) {
    const entry = holder.at(map).at(key);
    if (entry.node !== undefined) found = entry;
  }
  return found;
}

export function podEntries(podSet: PodSet, map: MetadataMap): Map<string, Field> {
  const entries = new Map<string, Field>();
  for (const holder of podSet.metadata) for (const entry of holder.at(map).entries()) entries.set(entry.key, entry);
  return entries;
}

/** Whether the API server will give the queued Job the labels of its pod template. */
export function inheritsLabels({ kind, parent }: Workload): boolean {
  if (kind.inheritsLabels !== 'if-unlabelled') return kind.inheritsLabels === 'always';
  return parent.at('labels').entries().length === 0;
}
