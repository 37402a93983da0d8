import { type LimitRanges, withLimitRangeDefaults } from '../../k8s/limit-range';
import type { Container, Pod } from '../../k8s/pod';
import { podRequests, withLimitsAsRequests, withPodDefaults, withRoundedQuantities } from '../../k8s/pod-requests';
import type { PodSet, Size } from '../../kinds/kind';
import { EACH_POD_ALONE } from '../../kinds/serving';
import type { Workload } from '../../kinds/workload';
import type { Field } from '../../resource/field';
import { type Amounts, larger, mapAmounts, sum, UNIT } from '../../resource/quantity';
import type { Cluster } from '../cluster/cluster';
import type { Configuration } from '../cluster/configuration';
import { asCounted } from '../cluster/objects';
import type { Issue } from '../issue';
import { applyRuntimeClass } from './runtime-class';
import { readTopologyRequest, type TopologyRequest } from './topology-request';

/** For all other resources a request must equal its limit. */
const OVERCOMMITTED = ['cpu', 'memory', 'ephemeral-storage'];

/** What one pod set asks Kueue for. */
export interface Demand {
  readonly podSet: PodSet;
  readonly size: Size;
  /** Kueue sees a real pod, which the API server has completed, and not a template. */
  readonly asPods: boolean;
  /** As the manifest has it. */
  readonly written: Pod;
  /** With the defaults of LimitRanges and its RuntimeClass. */
  readonly pod: Pod;
  readonly perPod: Amounts;
  readonly topology: TopologyRequest | undefined;
  /** Why the pod may ask for more than this: its RuntimeClass was not supplied. */
  readonly incomplete: Issue | undefined;
  /** Why the API server refuses a real pod over its RuntimeClass. */
  readonly refusal: Issue | undefined;
  /** The RuntimeClass's selector, where Kueue chooses flavors for the template and then merges them into real pods. */
  readonly classSelector: Field | undefined;
}

/** A real pod also takes tolerations from its RuntimeClass, so one that was not supplied may let in any flavor. */
export function mayTolerateMore({ asPods, incomplete }: Demand): boolean {
  return asPods && incomplete !== undefined;
}

/** Kueue's `dropExcludedResources` and `applyResourceTransformations`. */
function transformed(requests: Amounts, { excludedPrefixes, transformations }: Configuration): Amounts {
  if (excludedPrefixes.length === 0 && transformations.size === 0) return requests;
  const inputs = new Map([...requests].filter(([name]) => !excludedPrefixes.some((prefix) => name.startsWith(prefix))));
  const retained = new Map(inputs);
  let generated: Amounts = new Map();
  for (const [name, amount] of inputs) {
    const rule = transformations.get(name);
    if (rule === undefined) continue;
    if (rule.replaces) retained.delete(name);
    const times = inputs.get(rule.multiplyBy ?? '') ?? UNIT;
    // Three factors in billionths; the quotient is rounded up.
    generated = sum(
      generated,
      mapAmounts(rule.outputs, (factor) => (amount * times * factor + UNIT * UNIT - 1n) / (UNIT * UNIT)),
    );
  }
  return sum(
    retained,
    mapAmounts(generated, (amount) => larger(0n, amount)),
  );
}

/** For real pods the API server turns limits into requests first; in a template a LimitRange's default comes first. */
function defaulted(written: Pod, ranges: LimitRanges | undefined, asPods: boolean): Pod {
  const pod = asPods ? withPodDefaults(written) : written;
  return withLimitsAsRequests(ranges === undefined ? pod : withLimitRangeDefaults(pod, ranges));
}

function counted(pod: Pod, { configuration }: Cluster): Amounts {
  return mapAmounts(transformed(podRequests(pod), configuration), asCounted);
}

/** The demand if a LimitRange gave the least that it can to containers that have only a limit. */
export function atLeastRequests(demand: Demand, cluster: Cluster): Demand {
  const lowered = (list: 'containers' | 'initContainers'): Container[] =>
    demand.pod[list].map((container, index) => {
      const written = demand.written[list][index]?.requests;
      const requests = mapAmounts(container.requests, (amount, name) =>
        OVERCOMMITTED.includes(name) && written?.has(name) !== true ? 0n : amount,
      );
      return { ...container, requests };
    });
  const pod = { ...demand.pod, containers: lowered('containers'), initContainers: lowered('initContainers') };
  return { ...demand, pod, perPod: counted(pod, cluster) };
}

/** Kueue's `AdjustResources` and `totalRequestsFromPodSets`. */
export function findDemands({ kind, podSets, resource }: Workload, cluster: Cluster, asPods: boolean): Demand[] {
  const ranges = cluster.limitRangesOf(resource.namespace)?.object;
  const partial = !cluster.configuration.disabledGates.has('PartialAdmission');
  return podSets.map((podSet) => {
    const written = podSet.pod();
    const stored = kind.roundsQuantities === true ? withRoundedQuantities(written) : written;
    const { pod, incomplete, refusal, selector } = applyRuntimeClass(
      defaulted(stored, ranges, asPods),
      cluster,
      asPods,
    );
    const size = asPods && kind.queuedAsPods === 'if-unlabelled' ? EACH_POD_ALONE : podSet.size();
    return {
      podSet,
      asPods,
      size: partial ? size : { ...size, minCount: undefined },
      written,
      pod,
      perPod: counted(pod, cluster),
      topology: kind.integration === undefined ? undefined : readTopologyRequest(podSet),
      incomplete,
      refusal,
      classSelector: kind.queuedAsPods === 'if-unlabelled' && !asPods ? selector : undefined,
    };
  });
}
