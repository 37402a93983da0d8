import type { Field } from '../resource/field';
import { type Amounts, NO_AMOUNTS } from '../resource/quantity';
import { sameItems } from '../support/collections';
import { type Labels, readAffinityTerms, type Requirement } from './selector';
import { readTolerations, type Toleration } from './toleration';

export interface Resources {
  readonly requests: Amounts;
  readonly limits: Amounts;
  /** The field that a user would change. */
  readonly at: Field;
}

export interface Container extends Resources {
  readonly name: string;
  /** An init container that keeps running. */
  readonly sidecar: boolean;
  /** Where figures come from that the manifest does not show. */
  readonly note?: string | undefined;
}

export interface Reference {
  readonly name: string;
  readonly at: Field;
}

/** The parts of a pod spec that bear on admission. */
export interface Pod {
  readonly at: Field;
  readonly containers: readonly Container[];
  readonly initContainers: readonly Container[];
  readonly resources: Resources | undefined;
  readonly overhead: Amounts;
  readonly runtimeClass: Reference | undefined;
  readonly priorityClass: Reference | undefined;
  readonly nodeSelector: Labels;
  readonly tolerations: readonly Toleration[];
  readonly affinityTerms: readonly (readonly Requirement[])[];
  readonly claimsDevices: boolean;
}

export function readAmounts(map: Field): Amounts {
  if (map.node === undefined) return NO_AMOUNTS;
  const amounts = new Map<string, bigint>();
  for (const entry of map.entries()) {
    const amount = entry.quantity() ?? 0n;
    if (amount < 0n) entry.expected('a quantity that is not negative');
    amounts.set(entry.key, amount);
  }
  return amounts;
}

export function readResources(at: Field): Resources {
  return { requests: readAmounts(at.at('requests')), limits: readAmounts(at.at('limits')), at };
}

export function readReference(at: Field): Reference | undefined {
  const name = at.name();
  return name === undefined ? undefined : { name, at };
}

export function readContainers(list: Field): Container[] {
  return list.items().map((container) => {
    const { requests, limits, at } = readResources(container.at('resources'));
    const name = container.at('name').string() ?? '';
    return { name, requests, limits, at, sidecar: container.at('restartPolicy').string() === 'Always' };
  });
}

export function readPod(spec: Field): Pod {
  const resources = spec.at('resources');
  return {
    at: spec,
    containers: readContainers(spec.at('containers')),
    initContainers: readContainers(spec.at('initContainers')),
    resources: resources.exists ? readResources(resources) : undefined,
    overhead: readAmounts(spec.at('overhead')),
    runtimeClass: readReference(spec.at('runtimeClassName')),
    priorityClass: readReference(spec.at('priorityClassName')),
    nodeSelector: spec.at('nodeSelector').strings(),
    tolerations: readTolerations(spec.at('tolerations')),
    affinityTerms: readAffinityTerms(spec.at('affinity')),
    claimsDevices: spec.at('resourceClaims').items().length > 0,
  };
}

/** A pod of these containers and nothing else. */
export function podOf(at: Field, containers: readonly Container[]): Pod {
  return {
    at,
    containers,
    initContainers: [],
    resources: undefined,
    overhead: NO_AMOUNTS,
    runtimeClass: undefined,
    priorityClass: undefined,
    nodeSelector: new Map(),
    tolerations: [],
    affinityTerms: [],
    claimsDevices: false,
  };
}

export function mapContainers(pod: Pod, change: (container: Container) => Container): Pod {
  const containers = pod.containers.map(change);
  const initContainers = pod.initContainers.map(change);
  const isSame = sameItems(containers, pod.containers) && sameItems(initContainers, pod.initContainers);
  return isSame ? pod : { ...pod, containers, initContainers };
}
