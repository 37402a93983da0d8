import type { Pod } from '../../k8s/pod';
import { podRequests } from '../../k8s/pod-requests';
import { describeRequirement, type Requirement, requirementFault, satisfies } from '../../k8s/selector';
import { describeTaint, tolerates } from '../../k8s/toleration';
import type { Field } from '../../resource/field';
import { isPlaceholder } from '../../resource/placeholder';
import { type Amounts, formatQuantity } from '../../resource/quantity';
import type { Flavor } from '../cluster/objects';
import type { Ceiling, Queue, QueueFlavor, QueueGroup } from '../cluster/queue';
import { type Issue, placeholderDoubt } from '../issue';
import type { Demand } from '../workload/demand';

/** Why a flavor is out for a pod set, as in Kueue's `checkFlavorForPodSets` and `fitsResourceQuota`. */
export interface Reason {
  readonly message: string;
  /** The resource that it has too little of, if that is the reason. */
  readonly resource?: string;
  /** The workload's field to look at, where there is one. */
  readonly at?: Field | undefined;
  /** Set if the flavor only may be out. */
  readonly doubt?: Issue | undefined;
  /** Kueue gives up on the pod set here, and tries no later flavor. */
  readonly endsSearch?: boolean;
}

function placement(message: string, at: Field, compared: readonly string[] = []): Reason {
  const open = compared.find(isPlaceholder);
  return { message, at, doubt: open === undefined ? undefined : placeholderDoubt(at, open) };
}

function topologyReason(
  { topology, podSet, pod }: Demand,
  { flavor, topologyLevels }: QueueFlavor,
  group: QueueGroup,
  queue: Queue,
): Reason | undefined {
  if (topology === undefined) {
    if (flavor?.topology === undefined || queue.topologyOnly) return undefined;
    const reason = placement('it is only for pods that ask for a topology', podSet.at);
    const unseen = queue.groups.flatMap((group) => group.flavors).find((other) => other.missing !== undefined);
    return { ...reason, doubt: unseen?.missing };
  }
  if (flavor?.topology === undefined) {
    // A group that only keeps accounts, such as one for `pods` or for a transformation's output, needs no topology.
    const named = podRequests(pod);
    return group.covered.some((name) => named.has(name))
      ? placement('it has no topology, and the pods ask for one', topology.at)
      : undefined;
  }
  const lacking = topology.levels.find((level) => topologyLevels?.includes(level) === false);
  return lacking === undefined
    ? undefined
    : placement(`its topology has no level ${lacking}`, topology.at, topologyLevels);
}

function taintReason(pod: Pod, flavor: Flavor): Reason | undefined {
  if (flavor.taints.length === 0) return undefined;
  const tolerations = [...pod.tolerations, ...flavor.tolerations];
  const taint = flavor.taints.find(
    (each) => each.effect !== 'PreferNoSchedule' && !tolerations.some((toleration) => tolerates(toleration, each)),
  );
  if (taint === undefined) return undefined;
  const compared = [taint, ...tolerations].flatMap(({ key, value, effect }) => [key, value, effect]);
  const message = `the pods do not tolerate its taint ${describeTaint(taint)}`;
  return placement(message, pod.at.at('tolerations'), tolerations.length === 0 ? [taint.effect] : compared);
}

/** Only the keys that this flavor sets are compared. */
function selectorReason(pod: Pod, flavor: Flavor): Reason | undefined {
  let doubtful: Reason | undefined;
  for (const [key, has] of flavor.nodeLabels) {
    const wants = pod.nodeSelector.get(key);
    if (wants === undefined || wants === has) continue;
    const reason = placement(`it has ${key}=${has}, and the pods select ${wants}`, pod.at.at('nodeSelector', key), [
      has,
      wants,
    ]);
    if (reason.doubt === undefined) return reason;
    doubtful = reason;
  }
  return doubtful;
}

function affinityReason(pod: Pod, { nodeLabels }: Flavor): Reason | undefined {
  const terms = pod.affinityTerms.map((term) => term.filter(({ key }) => nodeLabels.has(key)));
  const fails = (each: Requirement): boolean => requirementFault(each) !== undefined || !satisfies(nodeLabels, each);
  const unmet = terms.flatMap((term) => term.find(fails) ?? []);
  if (unmet[0] === undefined || unmet.length < terms.length) return undefined;
  const compared = terms.flat().flatMap(({ key, values }) => [nodeLabels.get(key) ?? '', ...values]);
  const invalid = terms.flat().find((each) => requirementFault(each) !== undefined);
  if (invalid !== undefined && !compared.some(isPlaceholder)) {
    return { ...placement(`the node affinity is invalid: ${requirementFault(invalid)}`, invalid.at), endsSearch: true };
  }
  const { key, at } = unmet[0];
  const message = `it has ${key}=${nodeLabels.get(key)}, and the node affinity needs ${unmet.map(describeRequirement).join(' or ')}`;
  return placement(message, at, compared);
}

export function placementReason(
  demand: Demand,
  listed: QueueFlavor,
  group: QueueGroup,
  queue: Queue,
): Reason | undefined {
  const { flavor } = listed;
  if (flavor === undefined) return { message: 'the ResourceFlavor is missing or invalid', doubt: listed.missing };
  const { pod } = demand;
  const reasons = [
    topologyReason(demand, listed, group, queue),
    taintReason(pod, flavor),
    selectorReason(pod, flavor),
    pod.affinityTerms.length === 0 ? undefined : affinityReason(pod, flavor),
  ];
  return reasons.find((reason) => reason !== undefined && reason.doubt === undefined) ?? reasons.find(Boolean);
}

export function describeCeiling({ known, open, quota }: Ceiling): string {
  const show = (amount: bigint): string => formatQuantity(quota.resource, amount);
  if (quota.placeholder !== undefined) return `${quota.placeholder.string()}`;
  const parts =
    known > quota.nominal ? ` (${show(quota.nominal)} of its own + ${show(known - quota.nominal)} borrowed)` : '';
  if (open === undefined) return show(known) + parts;
  return `${show(known)}${parts} in sight${open.atMost === undefined ? '' : `, and ${show(open.atMost)} by its borrowing limit`}`;
}

/** `earlier` is what the pod sets before this one have taken. */
function quotaReason(ceiling: Ceiling, amount: bigint, earlier: bigint): Reason | undefined {
  const total = amount + earlier;
  if (total <= ceiling.known) return undefined;
  const { open, quota } = ceiling;
  const show = (figure: bigint): string => formatQuantity(quota.resource, figure);
  const needs = earlier === 0n ? '' : ` (${show(earlier)} for earlier pod sets + ${show(amount)})`;
  return {
    resource: quota.resource,
    message: `${show(total)} ${quota.resource} is needed${needs}, and it gives at most ${describeCeiling(ceiling)}`,
    doubt: open !== undefined && total <= (open.atMost ?? total) ? open.issue : undefined,
  };
}

/** The quota that is in use, by `Ceiling.key`. */
export type QuotaUsage = ReadonlyMap<string, bigint>;

/** The first certain reason among `placement` and the flavor's quotas, else the first doubtful one. */
export function strongestReason(
  placement: Reason | undefined,
  flavor: QueueFlavor,
  resources: readonly string[],
  requests: Amounts,
  usage: QuotaUsage,
): Reason | undefined {
  let found = placement;
  for (const name of resources) {
    if (found !== undefined && found.doubt === undefined) break;
    const ceiling = flavor.ceilings.get(name);
    const reason = ceiling && quotaReason(ceiling, requests.get(name) ?? 0n, usage.get(ceiling.key) ?? 0n);
    if (reason !== undefined && (found === undefined || reason.doubt === undefined)) found = reason;
  }
  return found;
}
