import { ABOUT_PATHS, ABOUT_PROJECTS, type CommandSpec, INPUT_FLAGS, PROJECT_FLAGS } from '../flags';
import { REPORT_FLAGS } from './report-flags';

export const CHECK = {
  usage: '[PATH...]',
  about: 'Report findings, and a verdict for each workload.',
  details: [`${ABOUT_PATHS} ${ABOUT_PROJECTS}`],
  flags: {
    rendered: { about: 'Judge the workloads as they are after render, at the lines of your files.' },
    fix: { about: 'Repair the findings that have one right repair, in place, and report what is left.' },
    diff: { about: 'With --fix: print the repairs as a unified diff, and write nothing.' },
    ...REPORT_FLAGS,
    ...PROJECT_FLAGS,
    ...INPUT_FLAGS,
  },
  takesOptions: true,
} as const satisfies CommandSpec;
