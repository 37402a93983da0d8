import { hasFailed } from '../engine/make-report';
import type { DiffReport, Report } from '../engine/report-data';
import { FORMATTERS, type Look, shown } from '../reports/formats';
import { formatSummary } from '../reports/text';
import type { Invocation } from './arguments';
import { type CommandOutcome, withoutNotes } from './outcome';
import { paintFor } from './output';

type Printer<T> = (data: T) => Promise<CommandOutcome>;

function printer<T extends Pick<Report, 'findings'>>(
  { flags }: Invocation,
  formatters: Readonly<Record<string, (data: T, look: Look) => string | Promise<string>>>,
  reportOf: (data: T) => Report,
): Printer<T> {
  const format = flags.get('format')?.at(-1) ?? 'text';
  const formatter = formatters[format];
  if (formatter === undefined) throw new Error(`there is no formatter for ${format}`);
  return async (data) => {
    const outcome = { stdout: await formatter(data, { paint: paintFor(1), quiet: false }), failed: hasFailed(data) };
    if (format === 'text') return outcome;
    if (format === 'github') {
      return { ...outcome, notes: [formatSummary(shown(data.findings), reportOf(data).workloads).trim()] };
    }
    return { ...outcome, findings: withoutNotes(shown(data.findings)) };
  };
}

export function printCheck(invocation: Invocation, report: Report): Promise<CommandOutcome> {
  return printer(invocation, FORMATTERS.check, () => report)(report);
}

export function printDiff(invocation: Invocation, diff: DiffReport): Promise<CommandOutcome> {
  return printer(invocation, FORMATTERS.diff, () => diff.after)(diff);
}
