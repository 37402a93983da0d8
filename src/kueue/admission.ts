import { describeRequirement } from '../k8s/selector';
import type { Workload } from '../kinds/workload';
import { hasProblem } from '../resource/field';
import type { Inventory } from '../resource/inventory';
import { TYPES } from '../resource/known-types';
import { isPlaceholder } from '../resource/placeholder';
import type { Resource } from '../resource/resource';
import { remembered } from '../support/collections';
import { quote } from '../support/wording';
import { Cluster } from './cluster/cluster';
import { selectNamespace } from './cluster/namespaces';
import { type Queue, Queues } from './cluster/queue';
import { doubt, type Issue, issuesOf, placeholderDoubt, refuses } from './issue';
import { assignFlavors, type Assignment, type Request, requestOf, sameFlavors } from './scheduler/assignment';
import { outcomeIssues, type Search } from './scheduler/search-issues';
import { disagreements, templateConflicts } from './scheduler/start';
import { atLeastRequests, type Demand, findDemands } from './workload/demand';
import { boundsIssues } from './workload/limits';
import { findManagement, type Membership } from './workload/membership';
import { gateIssues, prebuiltIssues, priorityIssues } from './workload/references';
import { findRefusals } from './workload/webhook';

export type Verdict = 'admissible' | 'inadmissible' | 'held' | 'unknown' | 'unqueued';

/** The prediction for one workload. Each part is there as far as the input lets it be worked out. */
export type Admission = Readonly<Progress>;

interface Progress {
  readonly workload: Workload;
  readonly membership: Membership | undefined;
  readonly issues: Issue[];
  verdict: Verdict;
  queue: Queue | undefined;
  demands: readonly Demand[];
  requests: readonly Request[] | undefined;
  assignment: Assignment | undefined;
}

type Amend = (demand: Demand) => Demand;

function verdictOf({ issues, membership }: Admission): Verdict {
  const has = (effect: Issue['effect']): boolean => issues.some((issue) => issue.effect === effect);
  if (membership === undefined) return has('doubts') || has('refuses') ? 'unknown' : 'unqueued';
  if (has('refuses')) return 'inadmissible';
  if (has('holds')) return 'held';
  return has('doubts') ? 'unknown' : 'admissible';
}

/** Predicts what Kueue does with workloads on an otherwise idle cluster, in the order of its own checks. */
export class Kueue {
  readonly cluster: Cluster;
  readonly queues: Queues;
  private readonly routes = new Map<Resource, ReturnType<Queues['behind']>>();

  constructor(inventory: Inventory, complete: boolean) {
    this.cluster = new Cluster(inventory, complete);
    this.queues = new Queues(this.cluster);
  }

  /** `amend` changes the pods beforehand, to ask what an edit would lead to. */
  admit(workload: Workload, amend?: Amend): Admission {
    const { membership, issues } = findManagement(workload, this.cluster);
    const progress: Progress = {
      workload,
      membership,
      issues,
      verdict: 'unknown',
      queue: undefined,
      demands: [],
      requests: undefined,
      assignment: undefined,
    };
    if (membership !== undefined) this.admitManaged(progress, membership, amend);
    progress.verdict = verdictOf(progress);
    return progress;
  }

  /** The flavor search alone, for pods other than those that the workload has. */
  assign(demands: readonly Demand[], queue: Queue): Search {
    const { configuration } = this.cluster;
    const requests = demands.map((demand) => requestOf(demand, queue, configuration));
    return { requests, assignment: assignFlavors(requests, queue, configuration) };
  }

  private admitManaged(progress: Progress, membership: Membership, amend: Amend | undefined): void {
    const { cluster } = this;
    const { workload, issues } = progress;
    const { kind, root, resource } = workload;
    const dependency = kind.dependency?.(root);
    const unresolved = dependency && cluster.resolve(dependency.type, dependency, resource.namespace).issue;
    const written = unresolved === undefined ? findDemands(workload, cluster, membership.asPods) : [];
    const demands = amend === undefined ? written : written.map(amend);
    const refusals = unresolved === undefined ? findRefusals(workload, membership) : [];
    const priority = priorityIssues(workload, membership, demands, cluster);
    const ranges = cluster.limitRangesOf(resource.namespace);
    const unknowable = cluster.configuration.doubts.concat(
      prebuiltIssues(membership),
      unresolved ?? [],
      issuesOf(root.problems),
      ranges?.issues ?? [],
    );
    // With a field unread, the figures are not the workload's, and nothing may be concluded from them.
    const readable = unknowable.length === 0;
    issues.push(...(readable ? refusals : unknowable));
    if (!hasProblem(root.problems, 'placeholder')) progress.demands = demands;
    if (cluster.configuration.doubts.length > 0 || (readable && refuses(refusals))) return;

    issues.push(...priority, ...gateIssues(membership, demands));
    progress.queue = this.route(workload, membership, issues);
    if (!readable) return;
    for (const demand of demands) {
      if (demand.incomplete !== undefined) issues.push(demand.incomplete);
      if (demand.refusal !== undefined) issues.push(demand.refusal);
      issues.push(...boundsIssues(demand, ranges?.object, membership.asPods));
    }
    if (progress.queue?.usable === true) this.schedule(progress, membership, progress.queue);
  }

  private schedule(progress: Progress, { asPods, queueName = '' }: Membership, queue: Queue): void {
    const { cluster } = this;
    const { workload, issues, demands } = progress;
    const search = this.assign(demands, queue);
    progress.requests = search.requests;
    progress.assignment = search.assignment;
    const turnsOnLimits = (): boolean => {
      if (cluster.complete || asPods || cluster.limitRangesOf(workload.resource.namespace) !== undefined) return false;
      const lowered = demands.map((demand) => atLeastRequests(demand, cluster));
      const { assignment } = this.assign(lowered, queue);
      return assignment.failure === undefined && !sameFlavors(assignment, search.assignment);
    };
    const isCertain = (request: Request): boolean => this.isCertain(progress, request) && !turnsOnLimits();
    issues.push(...templateConflicts(workload, queueName, queue.spec.name, cluster.configuration));
    // A missing flavor has refused the workload already, and "no flavor fits" would only repeat it.
    if (!refuses(queue.issues)) issues.push(...outcomeIssues({ workload, queue, turnsOnLimits }, search));
    issues.push(...disagreements(workload, search.requests, search.assignment, isCertain));
  }

  /** Without `complete`, flavors are certain only if there is no choice, and all that the workload names is in sight. */
  private isCertain({ workload, issues, queue }: Admission, { needs }: Request): boolean {
    if (this.cluster.complete) return true;
    return (
      queue?.unseenMembers === undefined &&
      !issues.some((issue) => issue.effect === 'doubts') &&
      this.cluster.inventory.find(TYPES.namespace, workload.resource.namespace ?? '').match === 'exact' &&
      needs.every(({ options }) => options.filter((option) => option.possible).length === 1)
    );
  }

  /** Follows the queue label to a ClusterQueue that takes the workload's namespace. */
  private route(workload: Workload, { queueName: name, at }: Membership, issues: Issue[]): Queue | undefined {
    const { cluster } = this;
    if (name === undefined) return void issues.push(this.unlabelled(workload));
    if (isPlaceholder(name)) return void issues.push(placeholderDoubt(at, name));
    if (!cluster.complete && !cluster.hasQueues) return void issues.push(doubt(at, 'no queue objects were supplied'));
    const { resource, issue } = cluster.resolve(TYPES.localQueue, { name, at }, workload.resource.namespace);
    if (resource === undefined) return void issues.push(issue);
    const { queue, issues: onTheWay } = remembered(this.routes, resource, () => this.queues.behind(resource));
    issues.push(...onTheWay);
    if (queue?.usable === true) issues.push(...this.namespaceIssues(workload, queue, at));
    return queue;
  }

  private unlabelled({ parent }: Workload): Issue {
    const message =
      'Kueue manages jobs without a queue name, and suspends them for ever unless there is a LocalQueue "default"';
    if (!this.cluster.complete) return doubt(parent, `${message}, which is not in the input or the context`);
    return {
      code: 'queue-not-found',
      effect: 'refuses',
      at: parent,
      message,
      remedy: 'Add a queue label.',
      cause: message,
    };
  }

  private namespaceIssues({ root, resource }: Workload, { spec }: Queue, at: Membership['at']): Issue[] {
    const refusal = (message: string, remedy: string): Issue[] => [
      { code: 'namespace-not-selected', effect: 'refuses', at, message, remedy, cause: message },
    ];
    const queue = `ClusterQueue ${quote(spec.name)}`;
    if (spec.namespaceSelector === undefined) {
      return refusal(
        `${queue} has no namespaceSelector, so it takes no namespace`,
        'Set its spec.namespaceSelector: {} takes all.',
      );
    }
    const selection = selectNamespace(this.cluster, spec.namespaceSelector, root);
    if (selection.selected === undefined) return [selection.issue];
    if (selection.selected) return [];
    const message = `${queue} takes only namespaces with ${describeRequirement(selection.unmet)}, and "${resource.namespace}" is not one`;
    return refusal(message, "Label the Namespace, widen the queue's namespaceSelector, or use another queue.");
  }
}
