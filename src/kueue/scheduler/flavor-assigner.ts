import type { Amounts } from '../../resource/quantity';
import type { Cluster } from '../cluster/cluster';
import type { Queue, QueueFlavor, QueueGroup } from '../cluster/queue';
import type { Issue } from '../issue';
import { assignTopology } from '../topology/assign-topology';
import type { Demand } from '../workload/demand';
import { type Assignment, type NoFit, type PodSetAssignment, unassigned } from './assignment';
import { type QuotaUsage, type Reason, strongestReason } from './flavor-fit';
import { type GroupRequest, type PodSetGroup, podSetGroups } from './pod-set-groups';

/** Kueue's `flavorassigner`, on an idle cluster. */

/** Far above what 64 flavors in a group make likely; past it the outcome is taken as it stands. */
const MAX_RETRIES = 5000;

/** One cycle of the scheduler. */
interface Cycle {
  readonly podSets: readonly PodSetAssignment[];
  readonly noFit: NoFit | undefined;
  /** For each request that the next cycle makes, in order, the index of the flavor to start from. */
  readonly nextFlavors: readonly number[];
}

interface Search {
  readonly best: QueueFlavor | undefined;
  readonly nextFlavor: number;
  readonly reasons: readonly (readonly [QueueFlavor, Reason])[];
}

function withFlavors(
  podSet: PodSetAssignment,
  flavors: ReadonlyMap<QueueGroup, QueueFlavor> | undefined,
): PodSetAssignment {
  const resourceGroups = podSet.resourceGroups.map((each) => ({ ...each, flavor: flavors?.get(each.group) }));
  return { ...podSet, resourceGroups };
}

class FlavorAssigner {
  private readonly doubts = new Set<Issue>();
  private readonly queue: Queue;
  private readonly cluster: Cluster;
  private readonly fungible: boolean;

  constructor(queue: Queue, cluster: Cluster) {
    this.queue = queue;
    this.cluster = cluster;
    this.fungible = !cluster.configuration.disabledGates.has('FlavorFungibility');
  }

  /** After a failure every earlier pod set moves on to its next flavors, all in step, until they come round. */
  assign(podSets: readonly PodSetAssignment[]): Assignment {
    const groups = podSetGroups(podSets, this.queue);
    const first = this.cycle(podSets, groups, []);
    if (first.noFit === undefined) return { podSets: first.podSets, noFit: undefined, doubts: this.doubts };
    const seen = new Set<string>();
    let last = first;
    while (last.noFit !== undefined && this.fungible && seen.size < MAX_RETRIES) {
      const state = last.nextFlavors.join();
      if (seen.has(state) || last.nextFlavors.every((index) => index === 0)) break;
      seen.add(state);
      last = this.cycle(podSets, groups, last.nextFlavors);
    }
    return { podSets: last.podSets, noFit: last.noFit && first.noFit, doubts: this.doubts };
  }

  /** `assignFlavors`. */
  private cycle(podSets: readonly PodSetAssignment[], groups: readonly PodSetGroup[], from: readonly number[]): Cycle {
    const usage = new Map<string, bigint>();
    const flavorsByPodSet = new Map<PodSetAssignment, ReadonlyMap<QueueGroup, QueueFlavor>>();
    const nextFlavors: number[] = [];
    for (const { members, total, requests } of groups) {
      const flavors = new Map<QueueGroup, QueueFlavor>();
      const earlier = nextFlavors.length;
      for (const request of requests) {
        const { best, nextFlavor, reasons } = this.findFlavor(request, total, usage, from[nextFlavors.length] ?? 0);
        if (best === undefined) {
          const [podSet] = members;
          const noFit = { podSet, count: podSet.count, resources: request.resources, reasons };
          return { podSets, noFit, nextFlavors: nextFlavors.slice(0, earlier) };
        }
        for (const name of request.resources) {
          const key = best.ceilings.get(name)?.key ?? '';
          usage.set(key, (usage.get(key) ?? 0n) + (total.get(name) ?? 0n));
        }
        flavors.set(request.group, best);
        nextFlavors.push(nextFlavor);
      }
      for (const member of members) flavorsByPodSet.set(member, flavors);
    }
    const assigned = podSets.map((podSet) => withFlavors(podSet, flavorsByPodSet.get(podSet)));
    const placed = assignTopology(assigned, this.queue, this.cluster);
    return 'issue' in placed
      ? { podSets, noFit: placed, nextFlavors }
      : { podSets: placed, noFit: undefined, nextFlavors };
  }

  /** `findFlavorForPodSets`. */
  private findFlavor({ attempts, resources }: GroupRequest, total: Amounts, usage: QuotaUsage, from: number): Search {
    const reasons: [QueueFlavor, Reason][] = [];
    let best: QueueFlavor | undefined;
    let bestLevel = Infinity;
    let next = from;
    for (const { flavor, placement } of from === 0 ? attempts : attempts.slice(from)) {
      next++;
      const reason = strongestReason(placement, flavor, resources, total, usage);
      if (reason !== undefined) {
        reasons.push([flavor, reason]);
        if (reason.doubt !== undefined) this.doubts.add(reason.doubt);
        if (reason.endsSearch === true) return { best: undefined, nextFlavor: 0, reasons };
        continue;
      }
      const level =
        this.fungible && this.queue.spec.avoidsBorrowing ? this.borrowingLevel(flavor, resources, total, usage) : 0;
      if (level === 0) return { best: flavor, nextFlavor: next % attempts.length, reasons };
      if (level < bestLevel) [best, bestLevel] = [flavor, level];
    }
    return { best, nextFlavor: 0, reasons };
  }

  private borrowingLevel(flavor: QueueFlavor, resources: readonly string[], total: Amounts, usage: QuotaUsage): number {
    let highest = 0;
    for (const name of resources) {
      const ceiling = flavor.ceilings.get(name);
      if (ceiling === undefined) continue;
      const level =
        this.queue.node?.borrowingLevel(ceiling.key, (total.get(name) ?? 0n) + (usage.get(ceiling.key) ?? 0n)) ?? 0;
      if (level > 0 && this.queue.unseenMembers !== undefined) this.doubts.add(this.queue.unseenMembers);
      highest = Math.max(highest, level);
    }
    return highest;
  }
}

export function assignFlavors(demands: readonly Demand[], queue: Queue, cluster: Cluster): Assignment {
  const assigner = new FlavorAssigner(queue, cluster);
  const podSets = demands.map((demand) => unassigned(demand, queue, cluster.configuration));
  const full = assigner.assign(podSets);
  const [only] = podSets;
  const minCount = only?.demand.size.minCount;
  if (full.noFit === undefined || only === undefined || minCount === undefined) return full;

  // Partial admission, which only a Job has: the largest count that fits.
  let best = assigner.assign([{ ...only, count: minCount }]);
  for (let [low, high] = [minCount, only.count]; best.noFit === undefined && high - low > 1;) {
    const middle = Math.floor((low + high) / 2);
    const attempt = assigner.assign([{ ...only, count: middle }]);
    if (attempt.noFit === undefined) [low, best] = [middle, attempt];
    else high = middle;
  }
  return best.noFit === undefined ? best : { ...best, podSets };
}
