import type { CommandSpec } from '../flags';

export const INIT = {
  usage: '[FOLDER]',
  about: "Write a project file that lists a repository's clusters and apps, for check.",
  details: [
    "It takes the apps from Argo CD's Applications, or else from the overlays, charts and folders that it finds. It builds each one, and what it cannot build is written as a comment, with the cause.",
    'FOLDER is the current one by default. An existing krm-propagate.yaml is never overwritten.',
  ],
  flags: {},
  takesOptions: false,
} as const satisfies CommandSpec;
