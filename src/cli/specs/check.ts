import { ABOUT_PATHS, type CommandSpec, formatFlag, INPUT_FLAGS } from '../flags';

export const CHECK = {
  usage: '[PATH...]',
  about: 'Report findings, and a verdict for each workload as it is.',
  details: [ABOUT_PATHS],
  flags: { format: formatFlag(['text', 'json', 'sarif', 'github']), ...INPUT_FLAGS },
  takesOptions: true,
} as const satisfies CommandSpec;
