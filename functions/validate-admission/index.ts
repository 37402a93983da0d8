import { type Finding, finding } from '../../src/engine/finding';
import { fieldFindings } from '../../src/engine/findings/common';
import type { FunctionInput, KrmFunction, Outcome } from '../../src/engine/function';
import { readWorkload } from '../../src/kinds/workload';
import { type Admission, Kueue } from '../../src/kueue/admission';
import { KUEUE_FINDINGS } from '../../src/kueue/findings';
import { NEWEST_RELEASE } from '../../src/kueue/release';
import { isUnquoted } from '../../src/resource/field';
import { textOf } from '../../src/yaml/node';
import { booleanValue } from '../../src/yaml/scalars';
import { Causes } from './causes';
import { checkQueueObject } from './queue-objects';
import { predictionOf, workloadReport } from './verdict';

function suspendFindings({ workload: { kind, root }, membership }: Admission): Finding[] {
  const at = membership === undefined || kind.suspend === undefined ? undefined : root.in(kind.suspend);
  if (at?.exists !== true) return [];
  const effect =
    booleanValue(textOf(at.node) ?? '') === false ? 'starts it outside quota while it waits' : 'stops it once it runs';
  return [
    finding(KUEUE_FINDINGS['suspend-set'], {
      at,
      message: `Kueue owns this field, and applying ${textOf(at.node)} again ${effect}`,
    }),
  ];
}

/** Admission reports the faulty fields of a queued workload. Those of a batch job outside the queue are found here. */
function workloadFieldFindings({ workload: { kind, podSets, root }, membership, errors }: Admission): Finding[] {
  if (membership !== undefined) return fieldFindings(errors.filter(isUnquoted));
  const batch = kind.servesPods === true ? [] : podSets;
  return fieldFindings([...errors, ...root.read(() => batch.map((podSet) => [podSet.size(), podSet.pod()])).errors]);
}

function run({ subjects, inventory, options, wantsVerdicts }: FunctionInput): Outcome {
  const kueue = new Kueue(inventory, options);
  const causes = new Causes();
  const findings: Finding[] = [];
  const admissions: Admission[] = [];
  for (const resource of subjects) {
    const workload = readWorkload(resource, kueue.cluster);
    if (workload === undefined) {
      const check = checkQueueObject(resource, kueue);
      causes.addObject(check?.issues ?? []);
      findings.push(...(check?.findings ?? []));
      continue;
    }
    const admission = kueue.admit(workload);
    causes.addWorkload(admission);
    findings.push(...suspendFindings(admission), ...workloadFieldFindings(admission));
    if (wantsVerdicts) admissions.push(admission);
  }
  const prediction = wantsVerdicts ? predictionOf(admissions, kueue, NEWEST_RELEASE.version) : undefined;
  return {
    edits: [],
    findings: [...causes.findings(), ...findings],
    prediction,
    workloads: admissions.map(workloadReport),
  };
}

export const validateAdmission: KrmFunction = {
  name: 'validate-admission',
  configKind: 'ValidateAdmission',
  summary: "Predicts Kueue's admission offline, and checks the queue objects. It edits nothing.",
  findings: Object.values(KUEUE_FINDINGS),
  run,
};
