import { quote } from '../../support/wording';
import type { Cluster } from '../cluster/cluster';
import type { Queue } from '../cluster/queue';
import type { Issue } from '../issue';
import { flavorsOf, type PodSetAssignment } from '../scheduler/assignment';

/** `onlyTASFlavor`: pods that are scheduled by topology need exactly one flavor that has one. */
function lacksOneTopology(podSet: PodSetAssignment, queue: Queue): boolean {
  const { count, demand } = podSet;
  if (count === 0 || (demand.topology === undefined && !queue.topologyOnly)) return false;
  const withTopology = flavorsOf(podSet).filter(({ flavor }) => flavor?.topology !== undefined);
  return withTopology.length !== 1 && demand.topology?.group === undefined;
}

/** Places pod sets that have their flavors. An issue sends the search on to a smaller count, or to the next flavors. */
export function assignTopology(
  podSets: readonly PodSetAssignment[],
  queue: Queue,
  _cluster: Cluster,
): readonly PodSetAssignment[] | { readonly issue: Issue } {
  const demand = podSets.find((podSet) => lacksOneTopology(podSet, queue))?.demand;
  if (demand === undefined) return podSets;
  return {
    issue: {
      code: 'no-matching-flavor',
      effect: 'refuses',
      at: demand.topology?.at ?? demand.podSet.at,
      message: `pod set ${quote(demand.podSet.name)} is scheduled by topology, which takes exactly one flavor that has a topology`,
      remedy: "Have it request resources from just one of the queue's resource groups.",
    },
  };
}
