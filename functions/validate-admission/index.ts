import { finding, type Finding } from '../../src/engine/finding';
import { problemFindings } from '../../src/engine/findings/common';
import type { FunctionInput, KrmFunction, Outcome } from '../../src/engine/function';
import type { WorkloadReport } from '../../src/engine/report-types';
import { readWorkload } from '../../src/kinds/workload';
import { type Admission, Kueue } from '../../src/kueue/admission';
import { KUEUE_FINDINGS } from '../../src/kueue/findings';
import { textOf } from '../../src/yaml/node';
import { booleanValue } from '../../src/yaml/scalars';
import { Causes } from './causes';
import { checkQueueObject } from './queue-objects';
import { workloadReport } from './verdict';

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
function fieldFindings({ workload: { kind, podSets, root }, membership }: Admission): Finding[] {
  if (membership !== undefined) return problemFindings(root.problems.filter((problem) => problem.kind === 'unquoted'));
  for (const podSet of kind.servesPods === true ? [] : podSets) {
    podSet.size();
    podSet.pod();
  }
  return problemFindings(root.problems);
}

function run({ subjects, inventory, options, wantsVerdicts }: FunctionInput): Outcome {
  const kueue = new Kueue(inventory, options.complete === true);
  const causes = new Causes();
  const findings: Finding[] = [];
  const workloads: WorkloadReport[] = [];
  for (const resource of subjects) {
    const workload = readWorkload(resource, inventory);
    if (workload === undefined) {
      const check = checkQueueObject(resource, kueue);
      causes.addObject(check?.issues ?? []);
      findings.push(...(check?.findings ?? []));
      continue;
    }
    const admission = kueue.admit(workload);
    causes.addWorkload(admission);
    findings.push(...suspendFindings(admission), ...fieldFindings(admission));
    if (wantsVerdicts) workloads.push(workloadReport(admission));
  }
  return { edits: [], findings: [...causes.findings(), ...findings], workloads };
}

export const validateAdmission: KrmFunction = {
  name: 'validate-admission',
  configKind: 'ValidateAdmission',
  summary: "Predicts Kueue's admission offline, and checks the queue objects. It edits nothing.",
  findings: Object.values(KUEUE_FINDINGS),
  run,
};
