import { ABOUT_PATHS, type CommandSpec, INPUT_FLAGS } from '../flags';

export const EXPLAIN = {
  usage: 'KIND/NAME [PATH...] | CODE',
  about: "Show one workload's queue, demand, flavors and edits, or describe a finding.",
  details: [ABOUT_PATHS],
  flags: INPUT_FLAGS,
  takesOptions: true,
} as const satisfies CommandSpec;
