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
  about: 'Run one of the KRM functions, under kustomize or kpt.',
} as const satisfies CommandSpec;
