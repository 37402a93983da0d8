import { describePlace } from '../engine/places';
import type { Reported } from '../engine/report';
import type { FindingEntry } from '../engine/report-data';
import type { FindingReport, WorkloadReport } from '../engine/report-types';
import { describeResource } from '../resource/resource';
import type { Severity } from '../support/finding-type';
import type { Group } from './groups';
import { projectPlace, SEVERITY_WORDS } from './summary';
import { type Paint, safe, type Style } from './terminal';

/** Findings for a terminal. No line starts with text from the input, so none can pass for a command of a CI runner. */

const SEVERITY_STYLES: Readonly<Record<Severity, Style>> = { error: 'red', warning: 'yellow', info: 'cyan' };
export const VERDICT_STYLES: Readonly<Record<WorkloadReport['verdict'], Style>> = {
  admissible: 'green',
  inadmissible: 'red',
  held: 'yellow',
  unknown: 'yellow',
  unqueued: 'dim',
};

export function labelOf({ severity, code }: FindingReport, paint: Paint): string {
  return paint(SEVERITY_STYLES[severity], `${SEVERITY_WORDS[severity]}[${code}]`);
}

function filePlace({ file, line, column }: FindingReport): string | undefined {
  return file === undefined ? undefined : describePlace({ file, line, column });
}

function joined(...parts: (string | undefined)[]): string {
  return safe(parts.filter((part) => part !== undefined).join(', '));
}

function block(heading: string, places: readonly string[], details: readonly string[], remedy: string): string {
  return `${[heading, ...places, ...details.map((detail) => `  - ${safe(detail)}`), `  fix: ${remedy}`].join('\n')}\n`;
}

function single(
  finding: FindingReport,
  [message = '', ...details]: readonly string[],
  mark: string,
  paint: Paint,
): string {
  const { resource, path, remedy } = finding;
  const subject = resource === undefined ? '' : `${paint('bold', safe(describeResource(resource)))}: `;
  const places = [
    ['at', joined(filePlace(finding), path)],
    ['in', joined(projectPlace(finding))],
  ].flatMap(([word, place]) => (place === '' ? [] : [paint('dim', `  ${word} ${place}`)]));
  return block(`${labelOf(finding, paint)}: ${subject}${safe(message)}`, places, details, safe(remedy) + mark);
}

function fixableMark(findings: readonly FindingEntry[], paint: Paint): string {
  const fixable = findings.filter(({ fix }) => fix !== undefined).length;
  if (fixable === 0) return '';
  return ` ${paint('green', fixable === findings.length ? '[fixable]' : `[${fixable} fixable]`)}`;
}

/** Names the first `most` places. */
export function formatGroup(group: Group, paint: Paint, most = Infinity): string {
  const [first] = group;
  const mark = fixableMark(group, paint);
  if (group.length === 1) return single(first, first.lines, mark, paint);
  const [message = '', ...details] = first.lines;
  const places = group.slice(0, most).map((each) => {
    const resource = each.resource && describeResource(each.resource);
    return `  at ${joined(filePlace(each), resource, projectPlace(each))}`;
  });
  if (group.length > most) places.push(`  and ${group.length - most} more`);
  return block(
    `${labelOf(first, paint)}: ${paint('bold', `${group.length} times`)}: ${safe(message)}`,
    places.map((place) => paint('dim', place)),
    details,
    safe(first.remedy) + mark,
  );
}

/** For stderr, where a note takes one line. */
export function formatMessage({ finding, lines }: Pick<Reported, 'finding' | 'lines'>, paint: Paint): string {
  const { severity, resource, message } = finding;
  if (severity !== 'info') return single(finding, lines, '', paint);
  const subject = resource === undefined ? filePlace(finding) : describeResource(resource);
  return `${labelOf(finding, paint)}: ${safe(subject === undefined ? message : `${subject}: ${message}`)}\n`;
}
