import { type FlagSpecs, formatFlag } from '../flags';

/** The flags of the commands that report findings. */
export const REPORT_FLAGS = {
  format: formatFlag(['text', 'json', 'sarif', 'github']),
} as const satisfies FlagSpecs;
