import type { Pod } from '../../k8s/pod';
import { podRequests } from '../../k8s/pod-requests';
import { describeRequirement, type Requirement, requirementFault, satisfies } from '../../k8s/selector';
import { describeTaint, tolerates } from '../../k8s/toleration';
import type { Field } from '../../resource/field';
import { isPlaceholder } from '../../resource/placeholder';
import { formatQuantity } from '../../resource/quantity';
import type { Flavor } from '../cluster/objects';
import type { Ceiling, Queue, QueueFlavor, QueueGroup } from '../cluster/queue';
import { type Issue, placeholderDoubt } from '../issue';
import type { Demand } from '../workload/demand';

/** Why a flavor is out for a pod set, as in Kueue's `checkFlavorForPodSets` and `fitsResourceQuota`. */
export interface Misfit {
  readonly reason: string;
  /** The resource that it has too little of, if that is the reason. */
  readonly resource?: string;
  /** The workload's field to look at, where there is one. */
  readonly at?: Field | undefined;
  /** Set if the flavor only may be out. */
  readonly doubt?: Issue | undefined;
  /** Kueue gives up on the pod set here, and tries no later flavor. */
  readonly endsSearch?: boolean;
}

function placement(reason: string, at: Field, compared: readonly string[] = []): Misfit {
  const open = compared.find(isPlaceholder);
  return { reason, at, doubt: open === undefined ? undefined : placeholderDoubt(at, open) };
}

function topologyMisfit(
  { topology, podSet, pod }: Demand,
  { flavor, topologyLevels }: QueueFlavor,
  group: QueueGroup,
  queue: Queue,
): Misfit | undefined {
  if (topology === undefined) {
    if (flavor?.topology === undefined || queue.topologyOnly) return undefined;
    const misfit = placement('it is only for pods that ask for a topology', podSet.at);
    const unseen = queue.groups.flatMap((group) => group.flavors).find((other) => other.missing !== undefined);
    return { ...misfit, doubt: unseen?.missing };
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

function taintMisfit(pod: Pod, flavor: Flavor): Misfit | undefined {
  if (flavor.taints.length === 0) return undefined;
  const tolerations = [...pod.tolerations, ...flavor.tolerations];
  const taint = flavor.taints.find(
    (each) => each.effect !== 'PreferNoSchedule' && !tolerations.some((toleration) => tolerates(toleration, each)),
  );
  if (taint === undefined) return undefined;
  const compared = [taint, ...tolerations].flatMap(({ key, value, effect }) => [key, value, effect]);
  const reason = `the pods do not tolerate its taint ${describeTaint(taint)}`;
  return placement(reason, pod.at.at('tolerations'), tolerations.length === 0 ? [taint.effect] : compared);
}

/** Only the keys that this flavor sets are compared. */
function selectorMisfit(pod: Pod, flavor: Flavor): Misfit | undefined {
  let doubtful: Misfit | undefined;
  for (const [key, has] of flavor.nodeLabels) {
    const wants = pod.nodeSelector.get(key);
    if (wants === undefined || wants === has) continue;
    const misfit = placement(`it has ${key}=${has}, and the pods select ${wants}`, pod.at.at('nodeSelector', key), [
      has,
      wants,
    ]);
    if (misfit.doubt === undefined) return misfit;
    doubtful = misfit;
  }
  return doubtful;
}

function affinityMisfit(pod: Pod, { nodeLabels }: Flavor): Misfit | undefined {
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
  const reason = `it has ${key}=${nodeLabels.get(key)}, and the node affinity needs ${unmet.map(describeRequirement).join(' or ')}`;
  return placement(reason, at, compared);
}

export function placementMisfit(
  demand: Demand,
  listed: QueueFlavor,
  group: QueueGroup,
  queue: Queue,
): Misfit | undefined {
  const { flavor } = listed;
  if (flavor === undefined) return { reason: 'the ResourceFlavor is missing or invalid', doubt: listed.missing };
  const { pod } = demand;
  const misfits = [
    topologyMisfit(demand, listed, group, queue),
    taintMisfit(pod, flavor),
    selectorMisfit(pod, flavor),
    pod.affinityTerms.length === 0 ? undefined : affinityMisfit(pod, flavor),
  ];
  return misfits.find((misfit) => misfit !== undefined && misfit.doubt === undefined) ?? misfits.find(Boolean);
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
export function quotaMisfit(ceiling: Ceiling, amount: bigint, earlier: bigint): Misfit | undefined {
  const total = amount + earlier;
  if (total <= ceiling.known) return undefined;
  const { open, quota } = ceiling;
  const show = (figure: bigint): string => formatQuantity(quota.resource, figure);
  const needs = earlier === 0n ? '' : ` (${show(earlier)} for earlier pod sets + ${show(amount)})`;
  return {
    resource: quota.resource,
    reason: `${show(total)} ${quota.resource} is needed${needs}, and it gives at most ${describeCeiling(ceiling)}`,
    doubt: open !== undefined && total <= (open.atMost ?? total) ? open.issue : undefined,
  };
}
