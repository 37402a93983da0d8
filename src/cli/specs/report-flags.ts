import { type FlagSpecs, formatFlag } from '../flags';

/** The flags of the commands that report findings. */
export const REPORT_FLAGS = {
  format: formatFlag(['text', 'json', 'markdown', 'html', 'sarif', 'github']),
  quiet: { about: 'Report only errors, and what else fails the run.' },
  summary: { value: 'FILE', about: 'Append the report to this file too, as Markdown.' },
} as const satisfies FlagSpecs;
