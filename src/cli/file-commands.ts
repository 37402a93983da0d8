import type { Invocation } from './arguments';
import type { CommandName } from './commands';
import type { CommandOutcome } from './outcome';

type Command = (invocation: Invocation) => CommandOutcome | Promise<CommandOutcome>;

/** The commands that read files. Each is loaded on demand, so that none pays for another's code. */
export const FILE_COMMANDS: Readonly<Record<Exclude<CommandName, '' | 'fn'>, () => Promise<Command>>> = {
  init: async () => (await import('./init-command')).init,
  render: async () => (await import('./render-command')).render,
  check: async () => (await import('./check-command')).check,
  diff: async () => (await import('./diff-command')).diff,
  explain: async () => (await import('./explain-command')).explain,
  queues: async () => (await import('./queues-command')).queues,
  export: async () => (await import('./export-command')).exportCommand,
  argocd: async () => (await import('./argocd-command')).argocd,
};
