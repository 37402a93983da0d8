import { type CommandSpec, INPUT_FLAGS } from '../flags';

export const ALL_FUNCTIONS = {
  usage: '< RESOURCE_LIST',
  about: 'Run as a KRM function, under kustomize or kpt.',
  details: [],
  flags: INPUT_FLAGS,
  takesOptions: true,
} as const satisfies CommandSpec;

export const ONE_FUNCTION = {
  ...ALL_FUNCTIONS,
  usage: 'NAME < RESOURCE_LIST',
  about: 'The same, with one function.',
} as const satisfies CommandSpec;
