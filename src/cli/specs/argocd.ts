import { type CommandSpec, INPUT_FLAGS } from '../flags';

export const ARGOCD = {
  usage: '',
  about: 'Render the current folder as an Argo CD plugin.',
  details: ["The Application's plugin parameters give the options and the context, and win over the flags."],
  flags: INPUT_FLAGS,
  takesOptions: true,
} as const satisfies CommandSpec;
