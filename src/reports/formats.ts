import type { Reported } from '../engine/report';
import type { DiffReport, FindingEntry, Report } from '../engine/report-data';
import { githubAnnotation, sarifLog } from './ci';
import { checkJson, diffJson } from './json';
import { type Paint, safeJson } from './terminal';
import { formatText } from './text';

export interface Look {
  readonly paint: Paint;
  /** Print only the findings that fail the run. */
  readonly quiet: boolean;
}

type Formatter<T> = (data: T, look: Look) => string | Promise<string>;

export const shown = (findings: readonly FindingEntry[]): Reported[] =>
  findings.map((finding) => ({ finding, lines: finding.lines, resource: undefined }));

/** For each command that reports, its formats. */
export const FORMATTERS = {
  check: {
    text: (report, { paint }) => formatText(shown(report.findings), report.workloads, paint),
    json: (report) => safeJson(checkJson(report)),
    sarif: ({ findings }) => safeJson(sarifLog(findings)),
    github: ({ findings }) => findings.map(githubAnnotation).join(''),
  } as Readonly<Record<string, Formatter<Report>>>,
  diff: {
    text: (diff, { paint }) =>
      formatText(
        shown(diff.findings),
        diff.changes.flatMap(({ after }) => after ?? []),
        paint,
      ),
    json: (diff) => safeJson(diffJson(diff)),
    sarif: ({ findings }) => safeJson(sarifLog(findings)),
    github: ({ findings }) => findings.map(githubAnnotation).join(''),
  } as Readonly<Record<string, Formatter<DiffReport>>>,
};
