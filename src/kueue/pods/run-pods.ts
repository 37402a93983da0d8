import { quote } from '../../support/wording';
import { doubt, refuses } from '../issue';
import { flavorsOf } from '../scheduler/assignment';
import type { Stage } from '../stage';
import { boundsIssues } from '../workload/limits';

/** What Kueue and the API server hold against the pods themselves. */
export const checkPods: Stage = ({ workload, membership, podSets, readable }, { cluster }) => {
  if (!readable) return undefined;
  const ranges = cluster.limitRangesOf(workload.resource.namespace)?.object;
  const issues = podSets.flatMap(({ demand }) => [
    demand.incomplete,
    demand.refusal,
    ...boundsIssues(demand, ranges, membership.asPods),
  ]);
  return { issues: issues.filter((issue) => issue !== undefined) };
};

/** Whether the admitted pods find nodes. */
export const runPods: Stage = ({ workload, queue, podSets }) => {
  const withTopology = podSets.flatMap(flavorsOf).find(({ flavor }) => flavor?.topology !== undefined);
  if (
    withTopology === undefined ||
    refuses(queue?.issues ?? []) ||
    podSets.some(({ uncovered }) => uncovered.length > 0)
  ) {
    return undefined;
  }
  const message = `the quota suffices, but flavor ${quote(withTopology.name)} is topology-aware, so the pods must also fit real nodes`;
  return { issues: [doubt(workload.parent, message, 'Nothing needs to change: only the cluster can tell.')] };
};
