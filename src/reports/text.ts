import { describePlace } from '../engine/places';
import type { Reported } from '../engine/report';
import type { PodSetReport, WorkloadReport } from '../engine/report-types';
import { describeResource } from '../resource/resource';
import { groupBy } from '../support/collections';
import type { Severity } from '../support/finding-type';
import { counted } from '../support/wording';
import { type Paint, safe, type Style } from './terminal';

const SEVERITY_STYLES: Readonly<Record<Severity, Style>> = { error: 'red', warning: 'yellow', info: 'cyan' };
export const VERDICT_STYLES: Readonly<Record<WorkloadReport['verdict'], Style>> = {
  admissible: 'green',
  inadmissible: 'red',
  held: 'yellow',
  unknown: 'yellow',
  unqueued: 'dim',
};

/** No line starts with text from the input, so none can pass for a command of a CI runner. */
export function formatFinding({ finding, lines: [message = '', ...details] }: Reported, paint: Paint): string {
  const { severity, code, resource, file, path, remedy } = finding;
  const label = paint(SEVERITY_STYLES[severity], `${severity === 'info' ? 'note' : severity}[${code}]`);
  const place = [file === undefined ? undefined : describePlace({ ...finding, file }), path].filter(
    (part) => part !== undefined,
  );
  const lines = [
    `${label}: ${resource === undefined ? '' : `${paint('bold', safe(describeResource(resource)))}: `}${safe(message)}`,
    ...(place.length === 0 ? [] : [paint('dim', `  at ${safe(place.join(', '))}`)]),
    ...details.map((detail) => `  - ${safe(detail)}`),
    `  fix: ${safe(remedy)}`,
  ];
  return `${lines.join('\n')}\n`;
}

/** For stderr, where a note takes one line. */
export function formatMessage(reported: Reported, paint: Paint): string {
  const { severity, code, resource, file, message } = reported.finding;
  if (severity !== 'info') return formatFinding(reported, paint);
  const subject =
    resource === undefined ? describePlace({ ...reported.finding, file: file ?? '' }) : describeResource(resource);
  return `${paint(SEVERITY_STYLES.info, `note[${code}]`)}: ${safe(`${subject}: ${message}`)}\n`;
}

function describePodSet({ name, count, flavors, candidates }: PodSetReport): string {
  const chosen = new Set(Object.values(flavors));
  const others = new Set(
    Object.values(candidates)
      .flat()
      .filter((flavor) => !chosen.has(flavor)),
  );
  const placed =
    chosen.size === 0
      ? ''
      : ` on ${[...chosen].join(' + ')}${others.size === 0 ? '' : ` (or ${[...others].join(', ')})`}`;
  return `${count} × ${name}${placed}`;
}

function formatWorkloads(workloads: readonly WorkloadReport[], paint: Paint): string {
  const width = workloads.reduce(
    (widest, workload) => Math.max(widest, Math.min(50, describeResource(workload).length)),
    0,
  );
  return workloads
    .map((workload) => {
      const { verdict, podSets } = workload;
      const row = `${describeResource(workload).padEnd(width)}  ${podSets.map(describePodSet).join(', ')}`;
      return `${paint(VERDICT_STYLES[verdict], verdict.padEnd(12))}  ${safe(row.trimEnd())}\n`;
    })
    .join('');
}

export function formatSummary(reported: readonly Reported[], workloads: readonly WorkloadReport[]): string {
  const count = (severity: Severity): number => reported.filter(({ finding }) => finding.severity === severity).length;
  const verdicts = [...groupBy(workloads, ({ verdict }) => verdict)].map(
    ([verdict, all]) => `${all.length} ${verdict}`,
  );
  const tally = verdicts.length === 0 ? '' : `${counted(workloads.length, 'workload')}: ${verdicts.join(', ')}. `;
  return `${tally}${counted(count('error'), 'error')}, ${counted(count('warning'), 'warning')}.\n`;
}

export function formatText(reported: readonly Reported[], workloads: readonly WorkloadReport[], paint: Paint): string {
  const sections = [
    ...reported.map((each) => formatFinding(each, paint)),
    formatWorkloads(workloads, paint),
    formatSummary(reported, workloads),
  ];
  return sections.filter((section) => section !== '').join('\n');
}
