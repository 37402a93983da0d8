import { Field } from '../../resource/field';
import { KUEUE_GROUP, TYPES } from '../../resource/known-types';
import type { Resource } from '../../resource/resource';
import { remembered } from '../../support/collections';
import { quote } from '../../support/wording';
import { causeAt, doubt, type Issue, placeholderDoubt, refuses } from '../issue';
import { checkedClusterQueue, checkedCohort, checkedFlavor, checkedLocalQueue, type Cluster } from './cluster';
import { cycleAbove, quotaKey, type QuotaNode } from './cohorts';
import type { CheckRule, ClusterQueue, Flavor, FlavorQuotas, Quota, ResourceGroup } from './objects';

/** The most of one resource that a queue can ever get from a flavor. */
export interface Ceiling {
  readonly key: string;
  readonly quota: Quota;
  /** By the objects in sight. */
  readonly known: bigint;
  /** Where more may be had than is in sight: why, and the most that it can be, if there is a most. */
  readonly open: { readonly issue: Issue; readonly atMost: bigint | undefined } | undefined;
}

export interface QueueFlavor {
  readonly name: string;
  /** Undefined if the ResourceFlavor was not supplied; `missing` then says so. */
  readonly flavor: Flavor | undefined;
  readonly missing: Issue | undefined;
  readonly topologyLevels: readonly string[] | undefined;
  readonly ceilings: ReadonlyMap<string, Ceiling>;
}

export interface QueueGroup {
  readonly covered: readonly string[];
  readonly flavors: readonly QueueFlavor[];
}

/** A ClusterQueue with all that it refers to. */
export interface Queue {
  readonly spec: ClusterQueue;
  readonly node: QuotaNode | undefined;
  readonly groups: readonly QueueGroup[];
  /** False if it is refused or cannot be read, so that there are no ceilings to go by. */
  readonly usable: boolean;
  readonly groupOf: ReadonlyMap<string, QueueGroup>;
  /** Every flavor has a topology, so that every pod set is scheduled by topology. */
  readonly topologyOnly: boolean;
  /** Why its cohort may hold more than is in sight. */
  readonly unseenMembers: Issue | undefined;
  /** What keeps it, or may keep it, from admitting anything. */
  readonly issues: readonly Issue[];
}

/** The ClusterQueue behind a LocalQueue, and what is wrong on the way to it. */
export interface Route {
  readonly queue: Queue | undefined;
  readonly issues: readonly Issue[];
}

function stopIssues(stop: Field | undefined): Issue[] {
  if (stop === undefined) return [];
  const message = `${stop.resource.kind} ${quote(stop.resource.name)} is stopped (${stop.string()})`;
  return [{ code: 'queue-stopped', effect: 'holds', at: stop, message, cause: causeAt(stop) }];
}

function inactive(at: Field, message: string, remedy: string): Issue {
  return { code: 'queue-inactive', effect: 'refuses', at, message, remedy, cause: `${causeAt(at)} ${message}` };
}

function makesInactive(issue: Issue): Issue {
  if (issue.effect !== 'refuses') return issue;
  return { ...issue, details: ['a ClusterQueue with a dangling reference is inactive, and admits nothing'] };
}

/** A manifest has no status, so only a check that an export shows as inactive counts against the queue. */
function checkIssues(cluster: Cluster, checks: readonly CheckRule[]): Issue[] {
  const issues: Issue[] = [];
  const controllers = checks.map((check) => {
    const { resource, issue } = cluster.resolve(TYPES.admissionCheck, check);
    if (resource === undefined) {
      issues.push(makesInactive(issue));
      return undefined;
    }
    const root = Field.of(resource);
    if (root.at('status', 'conditions', { key: 'type', value: 'Active' }, 'status').string() === 'False') {
      issues.push(inactive(check.at, `AdmissionCheck ${quote(check.name)} is not active`, "See the check's status."));
    }
    return root.at('spec', 'controllerName').string();
  });
  const multiKueue = checks.filter((_, index) => controllers[index] === `${KUEUE_GROUP}/multikueue`);
  if (
    multiKueue[0] !== undefined &&
    (multiKueue.length > 1 || controllers.includes(`${KUEUE_GROUP}/provisioning-request`))
  ) {
    const message = 'a MultiKueue check cannot stand beside another one, or beside a provisioning check';
    issues.push(inactive(multiKueue[0].at, message, 'Keep one of them.'));
  }
  return issues;
}

/** Reads the queues of one cluster, each once. */
export class Queues {
  private readonly cluster: Cluster;
  private readonly queues = new Map<Resource, Queue>();
  private readonly routes = new Map<Resource, Route>();
  private readonly cycles = new Map<QuotaNode, readonly Issue[]>();
  private readonly ancestry = new Map<QuotaNode, readonly Issue[]>();

  constructor(cluster: Cluster) {
    this.cluster = cluster;
  }

  behind(localQueue: Resource): Route {
    return remembered(this.routes, localQueue, () => this.follow(localQueue));
  }

  private follow(localQueue: Resource): Route {
    const { object, issues: own } = checkedLocalQueue(localQueue);
    const issues = [...own, ...stopIssues(object.stop)];
    if (object.clusterQueue === undefined) return { queue: undefined, issues };
    const { resource, issue } = this.cluster.resolve(TYPES.clusterQueue, object.clusterQueue);
    if (resource === undefined) return { queue: undefined, issues: [...issues, issue] };
    const queue = this.of(resource);
    return { queue, issues: [...issues, ...queue.issues] };
  }

  of(clusterQueue: Resource): Queue {
    return remembered(this.queues, clusterQueue, () => this.read(clusterQueue));
  }

  cycleIssues(node: QuotaNode | undefined): readonly Issue[] {
    if (node === undefined || node.root !== undefined) return [];
    const known = this.cycles.get(node) ?? (node.parent && this.cycles.get(node.parent));
    if (known !== undefined) return known;
    const cycle = cycleAbove(node);
    const at = cycle[0]?.holder?.parent?.at;
    if (at === undefined) return [];
    const names = [...cycle, ...cycle.slice(0, 1)].map(({ name }) => name);
    const message = `cohorts form a cycle, so the queues under them admit nothing: ${names.join(' → ')}`;
    const issues: Issue[] = [{ code: 'cohort-cycle', effect: 'refuses', at, message, cause: causeAt(at) }];
    for (const member of cycle) this.cycles.set(member, issues);
    return issues;
  }

  private read(resource: Resource): Queue {
    const { object: spec, issues: own } = checkedClusterQueue(resource);
    const node = this.cluster.forest.queues.get(spec.name);
    const issues = [
      ...own,
      ...stopIssues(spec.stop),
      ...checkIssues(this.cluster, spec.checks),
      ...this.cycleIssues(node),
    ];
    const usable = own.length === 0 && node?.root !== undefined && node.holder === spec;
    const cohortIssues = usable ? this.ancestryIssues(node) : [];
    issues.push(...cohortIssues.filter((issue) => issue.effect === 'refuses'));
    const unseen = cohortIssues[0] ?? this.unseenMembers(spec);
    const readGroup = ({ covered, flavors }: ResourceGroup): QueueGroup => ({
      covered,
      flavors: flavors.map((listed) => ({
        ...this.readFlavor(listed, issues),
        ceilings: new Map(
          usable ? listed.quotas.map((quota) => [quota.resource, ceiling(node, listed, quota, unseen)]) : [],
        ),
      })),
    });
    const groups = spec.groups.filter((group) => group.flavors.every(({ name }) => name !== '')).map(readGroup);
    const flavors = groups.flatMap((group) => group.flavors);
    return {
      spec,
      node,
      usable,
      unseenMembers: unseen,
      groups,
      groupOf: new Map(groups.flatMap((group) => group.covered.map((name) => [name, group]))),
      topologyOnly: flavors.length > 0 && flavors.every(({ flavor }) => flavor?.topology !== undefined),
      issues,
    };
  }

  private readFlavor(listed: FlavorQuotas, issues: Issue[]): Omit<QueueFlavor, 'ceilings'> {
    const { name } = listed;
    const { resource, issue } = this.cluster.resolve(TYPES.flavor, listed);
    if (resource === undefined) {
      issues.push(makesInactive(issue));
      return { name, flavor: undefined, missing: issue, topologyLevels: undefined };
    }
    const { object: flavor, issues: own } = checkedFlavor(resource);
    issues.push(...own);
    if (refuses(own)) return { name, flavor: undefined, missing: own[0], topologyLevels: undefined };
    const topology = flavor.topology && this.cluster.resolve(TYPES.topology, flavor.topology);
    if (topology?.issue !== undefined) issues.push(makesInactive(topology.issue));
    const levels = topology?.resource && Field.of(topology.resource).at('spec', 'levels').items();
    return {
      name,
      flavor,
      missing: undefined,
      topologyLevels: levels?.map((level) => level.at('nodeLabel').string() ?? ''),
    };
  }

  private unseenMembers({ parent }: ClusterQueue): Issue | undefined {
    if (parent === undefined || this.cluster.complete) return undefined;
    const message = `more quota is needed than is in sight, and cohort ${quote(parent.name)} may have other members`;
    return doubt(parent.at, message, 'Supply all its members with --context, and set --complete.');
  }

  /** Cohort objects above a queue that are refused, renamed or defined twice. */
  private ancestryIssues(queue: QuotaNode): readonly Issue[] {
    const pending: QuotaNode[] = [];
    for (let node: QuotaNode | undefined = queue; node !== undefined && !this.ancestry.has(node); node = node.parent) {
      pending.push(node);
    }
    for (const node of pending.reverse()) {
      const above = (node.parent && this.ancestry.get(node.parent)) ?? [];
      const reference = node.holder?.parent;
      let issues: readonly Issue[] = [];
      if (reference !== undefined && this.cluster.inventory.find(TYPES.cohort, reference.name).match !== 'none') {
        const { resource, issue } = this.cluster.resolve(TYPES.cohort, reference);
        issues = resource === undefined ? [issue] : checkedCohort(resource).issues;
      }
      this.ancestry.set(node, issues.length > 0 ? issues : above);
    }
    return this.ancestry.get(queue) ?? [];
  }
}

function ceiling(node: QuotaNode, flavor: FlavorQuotas, quota: Quota, unseen: Issue | undefined): Ceiling {
  const key = quotaKey(flavor.name, quota.resource);
  const known = node.capacity(key);
  const placeholder = quota.placeholder ?? node.root?.placeholders.get(key);
  const issue = placeholder === undefined ? unseen : placeholderDoubt(placeholder, placeholder.string() ?? '');
  const limited = quota.placeholder === undefined && quota.borrowingLimit !== undefined;
  const atMost = limited ? quota.nominal + quota.borrowingLimit : undefined;
  return { key, quota, known, open: issue === undefined || atMost === known ? undefined : { issue, atMost } };
}
