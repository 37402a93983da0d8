import { ABOUT_PROJECTS, type CommandSpec, INPUT_FLAGS, PROJECT_FLAGS } from '../flags';
import { CHECK } from './check';
import { REPORT_FLAGS } from './report-flags';

export const DIFF = {
  usage: '--base REVISION [PATH...]',
  about: 'Report what a change does to workloads. Only new findings fail it.',
  details: [
    'It checks a Git revision and the working tree, and touches neither the working tree nor the index. A PATH is a file, a folder or a kustomization; the default is the current folder.',
    ABOUT_PROJECTS,
  ],
  flags: {
    base: { value: 'REVISION', about: 'The Git revision to compare with, such as origin/main.' },
    rendered: CHECK.flags.rendered,
    ...REPORT_FLAGS,
    ...PROJECT_FLAGS,
    ...INPUT_FLAGS,
  },
  takesOptions: true,
} as const satisfies CommandSpec;
