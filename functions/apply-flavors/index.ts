import { finding, type Finding } from '../../src/engine/finding';
import { problemFindings } from '../../src/engine/findings/common';
import type { FunctionInput, KrmFunction, Outcome } from '../../src/engine/function';
import type { Options } from '../../src/engine/options';
import type { PodSet } from '../../src/kinds/kind';
import { readWorkload, type Workload } from '../../src/kinds/workload';
import { type Admission, Kueue } from '../../src/kueue/admission';
import { KUEUE_FINDINGS } from '../../src/kueue/findings';
import type { Request } from '../../src/kueue/scheduler/assignment';
import { mayTolerateMore } from '../../src/kueue/workload/demand';
import { FINDINGS } from './findings';
import { candidatesOf, certainAdditions, firstAdditions } from './from-queue';
import { type Addition, additionFor, editsFor, type Sourced, withAddition } from './placement';
import { AdmittedWorkloads, findFlavors, readPins, type Requested, requestedByWorkloads } from './requested';
import { outOfSight, queueSource, workloadSource } from './sources';

function requestedFlavors(
  workload: Workload,
  admitted: AdmittedWorkloads,
  findings: Finding[],
): Map<PodSet, Requested> {
  const [first, ...others] = admitted.of(workload);
  if (first === undefined) return readPins(workload, findings);
  return new Map(
    workload.podSets.map((podSet) => [podSet, requestedByWorkloads([first, ...others], podSet, findings)]),
  );
}

function unboundPins(requests: readonly Request[], requested: ReadonlyMap<PodSet, Requested>): Finding[] {
  return requests.flatMap(({ demand: { podSet }, needs }) => {
    const pin = requested.get(podSet);
    if (pin === undefined || pin.names.length === 0) return [];
    const isPinned = (name: string): boolean => pin.names.includes(name);
    const pinned = needs.filter(({ options }) => options.some(({ flavor }) => isPinned(flavor.name)));
    const others = (pinned.length > 0 ? pinned : needs).flatMap(candidatesOf).filter((name) => !isPinned(name));
    const message = `pod set "${podSet.name}" is pinned to ${pin.names.join(', ')}, but Kueue could still choose ${others.join(', ')}`;
    return others.length === 0 ? [] : [finding(FINDINGS['pin-not-binding'], { at: pin.at, message })];
  });
}

/** The findings of admission that explain why there is no placement to write. */
function admissionFindings({ issues, verdict, workload, requests }: Admission, { functions }: Options): Finding[] {
  const findings = issues.flatMap((issue) =>
    issue.code === 'no-requests' || issue.code === 'flavors-disagree' || issue.code === 'pod-template-file'
      ? [finding(KUEUE_FINDINGS[issue.code], issue)]
      : [],
  );
  const obstacle =
    verdict === 'inadmissible' || requests === undefined
      ? issues.find(({ effect }) => effect === 'refuses' || effect === 'doubts')
      : undefined;
  if (obstacle === undefined || (functions?.includes('validate-admission') ?? true)) return findings;
  const message = `no flavor is written: ${obstacle.message}`;
  return [
    ...findings,
    finding(FINDINGS['flavor-not-certain'], { at: workload.parent, message, remedy: 'validate-admission tells more.' }),
  ];
}

function fromQueue(
  workload: Workload,
  kueue: Kueue,
  options: Options,
  requested: ReadonlyMap<PodSet, Requested>,
  pinned: readonly Addition[],
  findings: Finding[],
): Sourced[] {
  const { resolve = 'certain' } = options;
  const isOpen = (podSet: PodSet): boolean => !requested.has(podSet);
  const wanted = resolve === 'first' || (resolve === 'certain' && workload.kind.flavorsOnRequestOnly !== true);
  const resolves = wanted && (requested.size === 0 || workload.podSets.some(isOpen));
  const hasPins = [...requested.values()].some(({ admittedBy }) => admittedBy === undefined);
  if (!resolves && !hasPins) return [];

  const admission = kueue.admit(workload, (demand) =>
    withAddition(
      demand,
      pinned.find(({ podSet }) => podSet === demand.podSet),
    ),
  );
  const { queue, requests, assignment, verdict } = admission;
  if (resolves) findings.push(...admissionFindings(admission, options));
  if (queue === undefined || requests === undefined || assignment === undefined) return [];
  if (hasPins) findings.push(...unboundPins(requests, requested));
  if (!resolves || verdict === 'inadmissible' || admission.demands.some(mayTolerateMore)) return [];

  const standing = { kueue, workload, queue, requests, assignment, isOpen };
  const additions = resolve === 'first' ? firstAdditions(standing, findings) : certainAdditions(standing, findings);
  // Admission has weighed these flavors' disagreements already.
  return additions.map(({ podSet, labels, tolerations, findings: own }) => ({
    podSet,
    labels,
    tolerations,
    findings: own.filter(({ type }) => type !== KUEUE_FINDINGS['flavors-disagree']),
    from: queueSource(admission.membership?.queueName),
  }));
}

function run(input: FunctionInput): Outcome {
  const { inventory, options } = input;
  const outcome: Outcome = { edits: [], findings: [] };
  const { findings } = outcome;
  const kueue = new Kueue(inventory, options.complete === true);
  const admitted = new AdmittedWorkloads(inventory);
  for (const resource of input.subjects) {
    const workload = readWorkload(resource, inventory);
    if (workload === undefined) continue;
    const requested = requestedFlavors(workload, admitted, findings);
    const additions = [...requested].map(([podSet, request]): Sourced => {
      const from = request.admittedBy === undefined ? undefined : workloadSource(request.admittedBy);
      return { ...additionFor(workload, podSet, findFlavors(request, inventory, findings), from !== undefined), from };
    });
    if (!input.keepsEarlierWrites(resource)) {
      additions.push(...fromQueue(workload, kueue, options, requested, additions, findings));
    }
    outcome.edits.push(...editsFor(workload, additions, findings));
    findings.push(...additions.flatMap((addition) => addition.findings), ...problemFindings(workload.root.problems));
  }
  return outcome;
}

export const applyFlavors: KrmFunction = {
  name: 'apply-flavors',
  configKind: 'ApplyFlavors',
  summary: "Writes the node labels and tolerations of Kueue's ResourceFlavors into pod templates.",
  findings: Object.values(FINDINGS),
  run,
  outOfSight,
};
