import { TYPES } from '../../resource/known-types';
import type { Cluster } from '../cluster/cluster';
import type { Queue } from '../cluster/queue';
import { type Issue, refuses } from '../issue';
import type { Managed, Stage } from '../stage';
import { assignOnNodes } from '../topology/assign-topology';
import { atLeastRequests, mayTolerateMore } from '../workload/demand';
import { type Assignment, candidatesOf, type PodSetAssignment, sameFlavors } from './assignment';
import { assignFlavors } from './flavor-assigner';
import { certainNoFit, noFitIssue, uncoveredIssue } from './search-messages';
import { disagreements, startIssues, templateConflicts } from './start';

/** A finished flavor search. */
interface Searched {
  readonly admission: Managed;
  readonly cluster: Cluster;
  readonly queue: Queue;
  readonly assignment: Assignment;
}

function noFitIssues({ queue, assignment }: Searched, settled: boolean): Issue[] {
  const { podSets, doubts } = assignment;
  const certain = podSets.some(({ demand }) => mayTolerateMore(demand)) ? undefined : certainNoFit(podSets);
  const noFit = certain ?? (settled ? assignment.noFit : undefined);
  return noFit === undefined ? [...doubts] : [noFitIssue(noFit, queue)];
}

function fitIssues({ admission, queue, assignment }: Searched, settled: boolean): Issue[] {
  const issues = startIssues(admission.workload, queue, assignment.podSets);
  if (settled) return issues;
  // More quota in the cohort changes at most the flavor, unless that flavor is what fails the job.
  const open = [...assignment.doubts].filter((issue) => issue !== queue.unseenMembers || refuses(issues));
  return [...issues.filter((issue) => issue.effect !== 'refuses'), ...open];
}

/** Whether the job would get other flavors if a LimitRange that was not supplied gave it lower requests than its limits. */
function turnsOnLimits({ admission: { workload, membership }, cluster, queue, assignment }: Searched): boolean {
  if (cluster.complete || membership.asPods || cluster.limitRangesOf(workload.resource.namespace) !== undefined) {
    return false;
  }
  const lowered = assignFlavors(
    assignment.podSets.map(({ demand }) => atLeastRequests(demand, cluster)),
    queue,
    cluster,
  );
  return lowered.noFit === undefined && !sameFlavors(lowered, assignment);
}

function unlessLimitRange(issue: Issue): Issue {
  if (issue.effect !== 'refuses') return issue;
  const message = `${issue.message}, unless a LimitRange gives it lower requests than its limits`;
  const remedy = 'Write the requests out, or supply the LimitRanges with --context and set --complete.';
  return { code: 'admission-unknown', effect: 'doubts', at: issue.at, message, details: issue.details, remedy };
}

/** What a search means for the workload. It is an error only if nothing that was not supplied could have turned it. */
function searchIssues(searched: Searched): Issue[] {
  const { podSets, doubts, noFit } = searched.assignment;
  const uncovered = podSets.filter((podSet) => podSet.uncovered.length > 0);
  if (uncovered.length > 0) return uncovered.map((podSet) => uncoveredIssue(podSet, searched.queue));
  const settled = doubts.size === 0 && podSets.every(({ demand }) => demand.incomplete === undefined);
  const issues = noFit === undefined ? fitIssues(searched, settled) : noFitIssues(searched, settled);
  return refuses(issues) && turnsOnLimits(searched) ? issues.map(unlessLimitRange) : issues;
}

/** Without `complete`, flavors are certain only if there is no choice, and all that the workload names was supplied. */
function hasCertainFlavors(searched: Searched, podSet: PodSetAssignment, issues: readonly Issue[]): boolean {
  const { admission, cluster, queue } = searched;
  if (cluster.complete) return true;
  return (
    queue.unseenMembers === undefined &&
    ![...admission.issues, ...issues].some((issue) => issue.effect === 'doubts') &&
    cluster.inventory.find(TYPES.namespace, admission.workload.resource.namespace ?? '').match === 'exact' &&
    podSet.resourceGroups.every((group) => candidatesOf(group).length === 1) &&
    !turnsOnLimits(searched)
  );
}

/** Kueue's scheduler reserves quota, and its job controller starts the job. */
export const schedule: Stage = (admission, { cluster }) => {
  const { workload, membership, queue, readable } = admission;
  if (!readable || queue?.usable !== true) return undefined;
  const assignment = assignOnNodes(
    admission.podSets.map(({ demand }) => demand),
    queue,
    cluster,
  );
  const searched = { admission, cluster, queue, assignment };
  const issues = templateConflicts(workload, membership.queueName ?? '', queue.spec.name, cluster.release);
  // A missing flavor has refused the workload already, and "no flavor fits" would only repeat it.
  if (!refuses(queue.issues)) issues.push(...searchIssues(searched));
  issues.push(...disagreements(workload, assignment.podSets, (podSet) => hasCertainFlavors(searched, podSet, issues)));
  return { value: { assignment, podSets: assignment.podSets }, issues };
};
