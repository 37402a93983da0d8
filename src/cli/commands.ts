import { type CommandSpec, type FlagSpec, GLOBAL_FLAGS, type PROJECT_FLAGS } from './flags';
import { ARGOCD } from './specs/argocd';
import { CHECK } from './specs/check';
import { DIFF } from './specs/diff';
import { EXPLAIN } from './specs/explain';
import { EXPORT } from './specs/export';
import { ALL_FUNCTIONS, ONE_FUNCTION } from './specs/function';
import { INIT } from './specs/init';
import { QUEUES } from './specs/queues';
import { RENDER } from './specs/render';

/** In the order of the help. */
export const COMMAND_SPECS = {
  init: INIT,
  check: CHECK,
  diff: DIFF,
  explain: EXPLAIN,
  queues: QUEUES,
  render: RENDER,
  export: EXPORT,
  argocd: ARGOCD,
  '': ALL_FUNCTIONS,
  fn: ONE_FUNCTION,
} as const satisfies Record<string, CommandSpec>;

export type CommandName = keyof typeof COMMAND_SPECS;

export type FlagName =
  | keyof typeof GLOBAL_FLAGS
  | keyof typeof PROJECT_FLAGS
  | { [Name in CommandName]: keyof (typeof COMMAND_SPECS)[Name]['flags'] }[CommandName];

export function flagsOf(command: CommandName): ReadonlyMap<string, FlagSpec> {
  return new Map(Object.entries<FlagSpec>({ ...COMMAND_SPECS[command].flags, ...GLOBAL_FLAGS }));
}

/** As it is typed: `krm-propagate check [PATH...]`. */
export function synopsis(name: string, { usage }: Pick<CommandSpec, 'usage'>): string {
  return ['krm-propagate', name, usage].filter(Boolean).join(' ');
}

export interface FlagUse {
  /** As it is typed: `--config FILE`. */
  readonly term: string;
  readonly about: string;
  /** Empty for a flag that every command has. */
  readonly commands: readonly string[];
}

export function flagTerm(name: string, { value }: FlagSpec): string {
  return value === undefined ? `--${name}` : `--${name} ${value}`;
}

/** Each flag once for each meaning that it has, for the manual. */
export function flagUses(): FlagUse[] {
  const uses = new Map<string, FlagUse>();
  for (const [command, { flags }] of [
    ...Object.entries<CommandSpec>(COMMAND_SPECS),
    ['', { flags: GLOBAL_FLAGS }] as const,
  ]) {
    for (const [name, flag] of Object.entries<FlagSpec>(flags)) {
      const [term, about] = [flagTerm(name, flag), flag.about];
      const earlier = uses.get(term + about)?.commands ?? [];
      uses.set(term + about, { term, about, commands: command === '' ? earlier : [...earlier, command] });
    }
  }
  return [...uses.values()];
}
