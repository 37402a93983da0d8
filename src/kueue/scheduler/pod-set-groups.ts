import { type Amounts, sum } from '../../resource/quantity';
import { groupBy } from '../../support/collections';
import type { Queue, QueueFlavor, QueueGroup } from '../cluster/queue';
import { type PodSetAssignment, usageAt } from './assignment';
import { placementReason, type Reason } from './flavor-fit';

/** What the members of a pod set group request from one resource group, for which they get one flavor. */
export interface GroupRequest {
  readonly group: QueueGroup;
  readonly resources: readonly string[];
  readonly attempts: readonly { readonly flavor: QueueFlavor; readonly placement: Reason | undefined }[];
}

/** The pod sets that share a `podset-group-name`, or one pod set by itself. */
export interface PodSetGroup {
  readonly members: readonly [PodSetAssignment, ...PodSetAssignment[]];
  /** Of all its pods. */
  readonly total: Amounts;
  readonly requests: readonly GroupRequest[];
}

function joined(members: PodSetGroup['members'], queue: Queue): PodSetGroup {
  const total = members.map(({ perPod, count }) => usageAt(perPod, count)).reduce((left, right) => sum(left, right));
  if (members.length === 1) return { members, total, requests: members[0].resourceGroups };
  const requests = queue.groups.map((group): GroupRequest => ({
    group,
    resources: group.covered.filter((name) => total.has(name)),
    attempts: group.flavors.map((flavor) => {
      const reasons = members.flatMap(({ demand }) => placementReason(demand, flavor, group, queue) ?? []);
      return { flavor, placement: reasons.find(({ doubt }) => doubt === undefined) ?? reasons[0] };
    }),
  }));
  return { members, total, requests: requests.filter(({ resources }) => resources.length > 0) };
}

/** In the order of their first members. */
export function podSetGroups(podSets: readonly PodSetAssignment[], queue: Queue): PodSetGroup[] {
  const groups = groupBy(podSets, (podSet) => podSet.demand.topology?.group ?? podSet);
  return [...groups.values()].flatMap(([first, ...others]) =>
    first === undefined ? [] : joined([first, ...others], queue),
  );
}
