import { type Amounts, mapAmounts, UNIT } from '../../resource/quantity';
import type { Configuration } from '../cluster/configuration';
import { asCounted } from '../cluster/objects';
import type { Queue, QueueFlavor, QueueGroup } from '../cluster/queue';
import type { Issue } from '../issue';
import type { Demand } from '../workload/demand';
import { type Misfit, placementMisfit, quotaMisfit } from './flavor-fit';

/** Kueue's `flavorassigner`, on an idle cluster. */

/** One flavor for one pod set. */
export interface Option {
  readonly flavor: QueueFlavor;
  /** Why it is out whatever the count. */
  readonly placement: Misfit | undefined;
  /** Why it is out for this pod set alone, at its minimum count. */
  readonly misfit: Misfit | undefined;
  /** Not certainly out. */
  readonly possible: boolean;
}

/** A resource group that a pod set requests from. */
export interface Need {
  readonly resources: readonly string[];
  readonly options: readonly Option[];
}

export interface Request {
  readonly demand: Demand;
  /** With `pods`, where the queue covers it. */
  readonly perPod: Amounts;
  readonly needs: readonly Need[];
  /** Resources that it asks for and that the queue does not cover. */
  readonly uncovered: readonly string[];
}

export interface Failure {
  readonly request: Request;
  readonly count: number;
  /** The group for which no flavor was found, with each flavor's reason; absent if the topology rules refuse it. */
  readonly need?: Need;
  readonly reasons: readonly (readonly [QueueFlavor, Misfit])[];
}

export interface Assignment {
  readonly counts: readonly number[];
  /** For each pod set, the flavor of each of its needs. Empty after a failure. */
  readonly chosen: readonly (readonly QueueFlavor[])[];
  readonly failure: Failure | undefined;
  /** Comparisons that might have gone the other way, given what is not in sight. */
  readonly doubts: ReadonlySet<Issue>;
}

/** For each pod set and need, the index of the flavor to start from. */
type Resume = readonly (readonly number[])[];
type Taken = Map<string, bigint>;

/** Far above what 64 flavors in a group make likely; past it the outcome is taken as it stands. */
const MAX_RETRIES = 5000;
const NOTHING_TAKEN: Taken = new Map();

export function usageAt(perPod: Amounts, count: number): Amounts {
  return count === 1 ? perPod : mapAmounts(perPod, (amount, name) => asCounted(amount * BigInt(count), name));
}

function worst(
  placement: Misfit | undefined,
  flavor: QueueFlavor,
  resources: readonly string[],
  usage: Amounts,
  taken: Taken,
): Misfit | undefined {
  let found = placement;
  for (const name of resources) {
    if (found !== undefined && found.doubt === undefined) break;
    const ceiling = flavor.ceilings.get(name);
    const misfit = ceiling && quotaMisfit(ceiling, usage.get(name) ?? 0n, taken.get(ceiling.key) ?? 0n);
    if (misfit !== undefined && (found === undefined || misfit.doubt === undefined)) found = misfit;
  }
  return found;
}

export function requestOf(demand: Demand, queue: Queue, { ignoresUncovered }: Configuration): Request {
  const perPod = queue.groupOf.has('pods') ? new Map(demand.perPod).set('pods', UNIT) : demand.perPod;
  const least = usageAt(perPod, demand.size.minCount ?? demand.size.count);
  const needOf = (group: QueueGroup): Need[] => {
    const resources = group.covered.filter((name) => perPod.has(name));
    if (resources.length === 0) return [];
    const options = group.flavors.map((flavor): Option => {
      const placement = placementMisfit(demand, flavor, group, queue);
      const misfit = worst(placement, flavor, resources, least, NOTHING_TAKEN);
      return { flavor, placement, misfit, possible: misfit === undefined || misfit.doubt !== undefined };
    });
    return [{ resources, options }];
  };
  const uncovered: string[] = [];
  for (const [name, amount] of least) {
    if (amount > 0n && !queue.groupOf.has(name) && !ignoresUncovered) uncovered.push(name);
  }
  return { demand, perPod, needs: queue.groups.flatMap(needOf), uncovered };
}

class Assigner {
  readonly doubts = new Set<Issue>();
  private readonly requests: readonly Request[];
  private readonly queue: Queue;
  private readonly fungible: boolean;

  constructor(requests: readonly Request[], queue: Queue, fungible: boolean) {
    this.requests = requests;
    this.queue = queue;
    this.fungible = fungible;
  }

  /** `findFlavorForPodSets`. `next` is where a retry resumes. */
  private search(
    need: Need,
    usage: Amounts,
    taken: Taken,
    from: number,
  ): { best?: QueueFlavor | undefined; next: number; reasons: [QueueFlavor, Misfit][] } {
    const reasons: [QueueFlavor, Misfit][] = [];
    let best: QueueFlavor | undefined;
    let bestLevel = Infinity;
    let next = from;
    for (const { flavor, placement } of from === 0 ? need.options : need.options.slice(from)) {
      next++;
      const misfit = worst(placement, flavor, need.resources, usage, taken);
      if (misfit !== undefined) {
        reasons.push([flavor, misfit]);
        if (misfit.doubt !== undefined) this.doubts.add(misfit.doubt);
        if (misfit.endsSearch === true) return { next: 0, reasons };
        continue;
      }
      const level = this.fungible && this.queue.spec.avoidsBorrowing ? this.level(flavor, need, usage, taken) : 0;
      if (level === 0) return { best: flavor, next: next % need.options.length, reasons };
      if (level < bestLevel) [best, bestLevel] = [flavor, level];
    }
    return { best, next: 0, reasons };
  }

  private level(flavor: QueueFlavor, need: Need, usage: Amounts, taken: Taken): number {
    let highest = 0;
    for (const name of need.resources) {
      const ceiling = flavor.ceilings.get(name);
      if (ceiling === undefined) continue;
      const level =
        this.queue.node?.borrowingLevel(ceiling.key, (usage.get(name) ?? 0n) + (taken.get(ceiling.key) ?? 0n)) ?? 0;
      if (level > 0 && this.queue.unseenMembers !== undefined) this.doubts.add(this.queue.unseenMembers);
      highest = Math.max(highest, level);
    }
    return highest;
  }

  /** `assignFlavors`: one pass over the pod sets. */
  private pass(
    counts: readonly number[],
    resume: Resume,
  ): { chosen: QueueFlavor[][]; resume: Resume; failure?: Failure | undefined } {
    const taken: Taken = new Map();
    const chosen: QueueFlavor[][] = [];
    const next: number[][] = [];
    for (const request of this.requests) {
      const index = chosen.length;
      const count = counts[index] ?? 0;
      const usage = usageAt(request.perPod, count);
      const flavors: QueueFlavor[] = [];
      const positions: number[] = [];
      for (const need of request.needs) {
        const { best, next: position, reasons } = this.search(need, usage, taken, resume[index]?.[flavors.length] ?? 0);
        if (best === undefined) return { chosen: [], resume: next, failure: { request, count, need, reasons } };
        for (const name of need.resources) {
          const key = best.ceilings.get(name)?.key ?? '';
          taken.set(key, (taken.get(key) ?? 0n) + (usage.get(name) ?? 0n));
        }
        flavors.push(best);
        positions.push(position);
      }
      chosen.push(flavors);
      next.push(positions);
    }
    const failure = this.topologyFailure(chosen, counts);
    return { chosen: failure === undefined ? chosen : [], resume: next, failure };
  }

  /** `onlyTASFlavor`: pods that are scheduled by topology need exactly one flavor that has one. */
  private topologyFailure(chosen: readonly (readonly QueueFlavor[])[], counts: readonly number[]): Failure | undefined {
    const index = this.requests.findIndex(({ demand }, each) => {
      if (counts[each] === 0 || (demand.topology === undefined && !this.queue.topologyOnly)) return false;
      return (
        chosen[each]?.filter(({ flavor }) => flavor?.topology !== undefined).length !== 1 && !demand.topology?.grouped
      );
    });
    const request = this.requests[index];
    return request && { request, count: counts[index] ?? 0, reasons: [] };
  }

  /** After a failure every earlier pod set moves on to its next flavors, all in step, until they come round. */
  attempt(counts: readonly number[]): Assignment {
    const first = this.pass(counts, []);
    if (first.failure === undefined) return { counts, chosen: first.chosen, failure: undefined, doubts: this.doubts };
    const seen = new Set<string>();
    let last = first;
    while (last.failure !== undefined && this.fungible && seen.size < MAX_RETRIES) {
      const state = last.resume.join(';');
      if (seen.has(state) || last.resume.flat().every((position) => position === 0)) break;
      seen.add(state);
      last = this.pass(counts, last.resume);
    }
    return { counts, chosen: last.chosen, failure: last.failure && first.failure, doubts: this.doubts };
  }
}

export function sameFlavors({ chosen }: Assignment, other: Assignment): boolean {
  const same = (flavors: readonly QueueFlavor[], others: readonly QueueFlavor[] = []): boolean =>
    flavors.length === others.length && flavors.every((flavor, index) => flavor === others[index]);
  return chosen.length === other.chosen.length && chosen.every((flavors, index) => same(flavors, other.chosen[index]));
}

export function assignFlavors(requests: readonly Request[], queue: Queue, configuration: Configuration): Assignment {
  const assigner = new Assigner(requests, queue, !configuration.disabledGates.has('FlavorFungibility'));
  const full = assigner.attempt(requests.map(({ demand }) => demand.size.count));
  const { count = 0, minCount } = requests[0]?.demand.size ?? {};
  if (full.failure === undefined || minCount === undefined) return full;

  // Partial admission, which only a Job has: the largest count that fits.
  let best = assigner.attempt([minCount]);
  for (let [low, high] = [minCount, count]; best.failure === undefined && high - low > 1;) {
    const middle = Math.floor((low + high) / 2);
    const attempt = assigner.attempt([middle]);
    if (attempt.failure === undefined) [low, best] = [middle, attempt];
    else high = middle;
  }
  return best;
}
