import type { Workload } from '../../kinds/workload';
import type { Queue } from '../cluster/queue';
import { type Issue, refuses } from '../issue';
import { mayTolerateMore } from '../workload/demand';
import type { Assignment, Request } from './assignment';
import { certainFailure, failureIssue, uncoveredIssue } from './search-messages';
import { startIssues } from './start';

/** A finished flavor search. */
export interface Search {
  readonly requests: readonly Request[];
  readonly assignment: Assignment;
}

export interface Circumstances {
  readonly workload: Workload;
  readonly queue: Queue;
  /** Whether the job would get other flavors if a LimitRange that is out of sight gave it lower requests than its limits. */
  readonly turnsOnLimits: () => boolean;
}

function failureIssues({ queue }: Circumstances, { requests, assignment }: Search, settled: boolean): Issue[] {
  const certain = requests.some(({ demand }) => mayTolerateMore(demand)) ? undefined : certainFailure(requests);
  const failure = certain ?? (settled ? assignment.failure : undefined);
  return failure === undefined ? [...assignment.doubts] : [failureIssue(failure, queue)];
}

function successIssues(
  { workload, queue }: Circumstances,
  { requests, assignment }: Search,
  settled: boolean,
): Issue[] {
  const issues = startIssues(workload, queue, requests, assignment);
  if (settled) return issues;
  // More quota in the cohort changes at most the flavor, unless that flavor is what fails the job.
  const open = [...assignment.doubts].filter((issue) => issue !== queue.unseenMembers || refuses(issues));
  return [...issues.filter((issue) => issue.effect !== 'refuses'), ...open];
}

function unlessLimitRange(issue: Issue): Issue {
  if (issue.effect !== 'refuses') return issue;
  const message = `${issue.message}, unless a LimitRange gives it lower requests than its limits`;
  const remedy = 'Write the requests out, or supply the LimitRanges with --context and set --complete.';
  return { code: 'admission-unknown', effect: 'doubts', at: issue.at, message, details: issue.details, remedy };
}

/** What a search means for the workload. A failure is an error only if nothing out of sight could have turned it. */
export function outcomeIssues(circumstances: Circumstances, search: Search): Issue[] {
  const { requests, assignment } = search;
  const uncovered = requests.filter((request) => request.uncovered.length > 0);
  if (uncovered.length > 0) return uncovered.map((request) => uncoveredIssue(request, circumstances.queue));
  const settled = assignment.doubts.size === 0 && requests.every(({ demand }) => demand.incomplete === undefined);
  const issues = (assignment.failure === undefined ? successIssues : failureIssues)(circumstances, search, settled);
  return refuses(issues) && circumstances.turnsOnLimits() ? issues.map(unlessLimitRange) : issues;
}
