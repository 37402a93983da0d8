import { select } from '../config/config';
import { githubAnnotation, sarifLog } from '../reports/ci';
import { safeJson } from '../reports/terminal';
import { formatSummary, formatText } from '../reports/text';
import { processResources } from '../run/run';
import type { Invocation } from './arguments';
import { type CommandOutcome, withoutNotes } from './outcome';
import { paintFor } from './output';
import { configsOf } from './settings';

import { read, requestOf } from './inputs';

export function check(invocation: Invocation): CommandOutcome {
  const format = invocation.flags.get('format')?.at(-1) ?? 'text';
  const selection = select(...configsOf(invocation));
  const { set } = read(requestOf(invocation, invocation.operands), selection);
  const { reported, workloads, failed } = processResources(set, { ...selection, mode: 'check' });
  const findings = reported.map(({ finding }) => finding);
  if (format === 'text') return { stdout: formatText(reported, workloads, paintFor(1)), failed };
  if (format === 'github') {
    return {
      stdout: findings.map(githubAnnotation).join(''),
      notes: [formatSummary(reported, workloads).trim()],
      failed,
    };
  }
  return {
    stdout: safeJson(format === 'json' ? { workloads, findings } : sarifLog(findings)),
    findings: withoutNotes(reported),
    failed,
  };
}
