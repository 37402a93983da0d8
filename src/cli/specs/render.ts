import { ABOUT_PATHS, type CommandSpec, INPUT_FLAGS } from '../flags';

export const RENDER = {
  usage: '[PATH...]',
  about: 'Print manifests that are ready to apply.',
  details: [ABOUT_PATHS],
  flags: {
    diff: { about: 'Print a unified diff instead of the manifests.' },
    write: { about: 'Edit the files in place.' },
    ...INPUT_FLAGS,
  },
  takesOptions: true,
} as const satisfies CommandSpec;
