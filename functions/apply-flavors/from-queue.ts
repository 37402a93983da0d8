import { finding, type Finding } from '../../src/engine/finding';
import type { PodSet } from '../../src/kinds/kind';
import type { Workload } from '../../src/kinds/workload';
import type { Kueue } from '../../src/kueue/admission';
import type { Flavor } from '../../src/kueue/cluster/objects';
import type { Queue } from '../../src/kueue/cluster/queue';
import { type Assignment, type Need, type Request, sameFlavors } from '../../src/kueue/scheduler/assignment';
import type { Demand } from '../../src/kueue/workload/demand';
import { FINDINGS } from './findings';
import { type Addition, additionFor, withAddition } from './placement';

/** A workload before its queue, with what pins have added already. */
export interface Standing {
  readonly kueue: Kueue;
  readonly workload: Workload;
  readonly queue: Queue;
  readonly requests: readonly Request[];
  readonly assignment: Assignment;
  /** The pod sets that are still to be placed. */
  readonly isOpen: (podSet: PodSet) => boolean;
}

interface Choice {
  readonly podSet: PodSet;
  readonly flavor: Flavor;
}

export function candidatesOf({ options }: Need): string[] {
  return options.filter((option) => option.possible).map((option) => option.flavor.name);
}

function sameDecision(left: Assignment, right: Assignment): boolean {
  return left.counts.join() === right.counts.join() && sameFlavors(left, right);
}

/** For each flavor: in, in doubt, or out. */
function prospects(requests: readonly Request[]): string {
  const prospect = ({ options }: Need): string =>
    options.map(({ misfit, possible }) => (misfit === undefined ? '+' : possible ? '?' : '-')).join('');
  return requests.map(({ needs }) => needs.map(prospect).join()).join(';');
}

function additionsFor({ workload }: Standing, choices: readonly Choice[]): Addition[] {
  return workload.podSets.flatMap((podSet) => {
    const flavors = choices.filter((choice) => choice.podSet === podSet).map(({ flavor }) => flavor);
    return flavors.length === 0 ? [] : [additionFor(workload, podSet, flavors, false)];
  });
}

/** Whether Kueue decides the same once the additions are written, and with `strict` has the same candidates too. */
function leavesUnchanged(
  { kueue, queue, requests, assignment }: Standing,
  additions: readonly Addition[],
  strict: boolean,
): boolean {
  const demands = requests.map(({ demand }): Demand =>
    withAddition(
      demand,
      additions.find(({ podSet }) => podSet === demand.podSet),
    ),
  );
  if (demands.every((demand, index) => demand === requests[index]?.demand)) return true;
  const after = kueue.assign(demands, queue);
  return sameDecision(after.assignment, assignment) && (!strict || prospects(after.requests) === prospects(requests));
}

function notCertain(podSet: PodSet, message: string): Finding {
  return finding(FINDINGS['flavor-not-certain'], { at: podSet.at, message: `pod set "${podSet.name}" ${message}` });
}

function soleFlavors({ demand: { podSet }, needs }: Request, findings: Finding[]): Choice[] {
  const possible = needs.map(({ options }) => options.filter((option) => option.possible));
  const unseen = possible.flat().find(({ flavor }) => flavor.flavor === undefined);
  if (unseen !== undefined) {
    findings.push(notCertain(podSet, `may get flavor "${unseen.flavor.name}", which is not in sight`));
    return [];
  }
  return needs.flatMap((need, index) => {
    const [only, other] = possible[index] ?? [];
    if (other !== undefined) {
      findings.push(
        notCertain(
          podSet,
          `may get any of the flavors ${candidatesOf(need).join(', ')} for ${need.resources.join(', ')}`,
        ),
      );
    }
    return other === undefined && only?.flavor.flavor !== undefined ? [{ podSet, flavor: only.flavor.flavor }] : [];
  });
}

/** `resolve: certain`: the flavors that are the only ones possible, as far as writing them changes nothing for Kueue. */
export function certainAdditions(standing: Standing, findings: Finding[]): Addition[] {
  const sole = standing.requests
    .filter(({ demand }) => standing.isOpen(demand.podSet))
    .flatMap((request) => soleFlavors(request, findings));
  const all = additionsFor(standing, sole);
  // A flavor's placement always suits that flavor, so it takes a second flavor for anything to change.
  const hasRivals = standing.requests.some(
    ({ needs }) => needs.length > 1 || needs.some(({ options }) => options.length > 1),
  );
  if (!hasRivals || leavesUnchanged(standing, all, true)) return all;

  // One flavor's selector can shut out what another's toleration lets in, so go round until no more can be added.
  const safe = new Set<Choice>();
  const safeWith = (extra?: Choice): Addition[] =>
    additionsFor(
      standing,
      sole.filter((choice) => safe.has(choice) || choice === extra),
    );
  for (let size = -1; size < safe.size;) {
    size = safe.size;
    for (const choice of sole) {
      if (!safe.has(choice) && leavesUnchanged(standing, safeWith(choice), true)) safe.add(choice);
    }
  }
  for (const { podSet, flavor } of sole.filter((choice) => !safe.has(choice))) {
    findings.push(
      notCertain(
        podSet,
        `can only get flavor "${flavor.name}", but writing its placement would let other flavors in or shut them out`,
      ),
    );
  }
  return safeWith();
}

/** `resolve: first`: what Kueue picks when idle, less any tolerations that would lead it to pick something else. */
export function firstAdditions(standing: Standing, findings: Finding[]): Addition[] {
  const choices = standing.requests.flatMap(({ demand: { podSet } }, index) =>
    (standing.isOpen(podSet) ? (standing.assignment.chosen[index] ?? []) : []).flatMap(({ flavor }) =>
      flavor ? [{ podSet, flavor }] : [],
    ),
  );
  const all = additionsFor(standing, choices);
  const [doubt] = standing.assignment.doubts;
  for (const { podSet } of doubt === undefined ? [] : all) {
    findings.push(notCertain(podSet, `gets the first flavor by what is in sight, but ${doubt?.message}`));
  }
  if (leavesUnchanged(standing, all, false)) return all;
  const selectors = all.map((addition) => ({ ...addition, tolerations: [] }));
  const stable = leavesUnchanged(standing, selectors, false);
  for (const { podSet, tolerations } of all) {
    if (stable && tolerations.length === 0) continue;
    findings.push(
      notCertain(
        podSet,
        `gets no ${stable ? 'tolerations' : 'placement'}, because Kueue would then pick other flavors`,
      ),
    );
  }
  return stable ? selectors : [];
}
