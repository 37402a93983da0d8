import type { Workload } from '../../kinds/workload';
import type { Cluster } from '../cluster/cluster';
import { quote } from '../../support/wording';
import { doubt, type Issue, refuses } from '../issue';
import { flavorsOf } from '../scheduler/assignment';
import type { Progress, Stage } from '../stage';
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

export interface Outlook {
  readonly runs: 'all' | 'some' | 'none' | 'unknown';
  readonly pods: { readonly wanted: number; readonly atMost: number };
}

interface Run {
  readonly outlook: Outlook;
  readonly issues: readonly Issue[];
}

const NOT_KNOWN: Run = { outlook: { runs: 'unknown', pods: { wanted: 0, atMost: 0 } }, issues: [] };

/** Whether the admitted pods find nodes. */
export function runPods({ workload, queue, podSets }: Progress, _cluster: Cluster): Run {
  const withTopology = podSets.flatMap(flavorsOf).find(({ flavor }) => flavor?.topology !== undefined);
  if (
    withTopology === undefined ||
    refuses(queue?.issues ?? []) ||
    podSets.some(({ uncovered }) => uncovered.length > 0)
  ) {
    return NOT_KNOWN;
  }
  const message = `the quota suffices, but flavor ${quote(withTopology.name)} is topology-aware, so the pods must also fit real nodes`;
  return {
    ...NOT_KNOWN,
    issues: [doubt(workload.parent, message, 'Nothing needs to change: only the cluster can tell.')],
  };
}

export function combineOutlooks(_workload: Workload, _parts: readonly Progress[], _cluster: Cluster): Run {
  return NOT_KNOWN;
}
