import { KUEUE_PREFIX } from '../../k8s/kueue-keys';
import type { PodSet } from '../../kinds/kind';
import type { Field, FieldError } from '../../resource/field';

const PREFIX = `${KUEUE_PREFIX}podset-`;
const EXCLUSIVE = ['required-topology', 'preferred-topology', 'unconstrained-topology'];
const REQUESTING = [...EXCLUSIVE, 'slice-required-topology', 'slice-size', 'slice-required-topology-constraints'];
const NAMING_A_LEVEL = ['required-topology', 'preferred-topology', 'slice-required-topology'];

export interface TopologyRequest {
  readonly at: Field;
  /** The node labels that the flavor's Topology must have among its levels. */
  readonly levels: readonly string[];
  /** It shares its flavors with the other pod sets of this group. */
  readonly group: string | undefined;
}

/** A pod set's `podset-` annotations, by the rest of their keys. */
function annotationsOf(podSet: PodSet): Map<string, Field> {
  const found = new Map<string, Field>();
  for (const holder of podSet.sharedMetadata === undefined
    ? podSet.metadata
    : [podSet.sharedMetadata, ...podSet.metadata]) {
    for (const at of holder.at('annotations').entries()) {
      if (at.key.startsWith(PREFIX)) found.set(at.key.slice(PREFIX.length), at);
    }
  }
  return found;
}

export function readTopologyRequest(podSet: PodSet): TopologyRequest | undefined {
  const annotations = annotationsOf(podSet);
  if (annotations.size === 0) return undefined;
  const [at] = REQUESTING.flatMap((key) => annotations.get(key) ?? []);
  return (
    at && {
      at,
      levels: NAMING_A_LEVEL.flatMap((key) => annotations.get(key)?.name() ?? []),
      group: annotations.get('group-name')?.string(),
    }
  );
}

/** Kueue's `ValidateTASPodSetRequest`. */
export function topologyRefusals(podSet: PodSet): FieldError[] {
  const annotations = annotationsOf(podSet);
  if (annotations.size === 0) return [];
  const refusals: FieldError[] = [];
  const refuse = (at: Field | undefined, message: string): void => {
    if (at !== undefined) {
      refusals.push({ at, message, remedy: 'Correct the topology annotations of this pod template.' });
    }
  };
  refuse(
    EXCLUSIVE.flatMap((key) => annotations.get(key) ?? [])[1],
    'a pod template takes only one topology annotation',
  );
  const [level, size] = [annotations.get('slice-required-topology'), annotations.get('slice-size')];
  if (level === undefined || size === undefined) refuse(level ?? size, 'a slice needs both its topology and its size');
  const placed = annotations.has('required-topology') || annotations.has('preferred-topology');
  if (!placed || level !== undefined) {
    refuse(annotations.get('group-name'), 'a pod set group needs a required or preferred topology, and no slices');
  }
  return refusals;
}
