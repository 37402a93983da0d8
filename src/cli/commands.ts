/** The commands and their own flags, as data. The options table supplies the flags that all share. */

export interface FlagSpec {
  /** Undefined for a switch. */
  readonly value?: string;
  readonly about: string;
}

export const FORMATS = ['text', 'json', 'sarif', 'github'] as const;

export const FLAGS = {
  config: { value: 'FILE', about: 'A function config or ConfigMap with options. Flags win over it.' },
  context: { value: 'PATH', about: 'Objects to read but never emit or report on, such as the queues. Repeatable.' },
  diff: { about: 'Print a unified diff instead of the manifests.' },
  write: { about: 'Edit the files in place.' },
  format: { value: FORMATS.join('|'), about: 'The form of the report. Default: text.' },
  'log-file': { value: 'FILE', about: 'Write the messages to this file too, for hosts that hide stderr.' },
  help: { about: 'Show this help.' },
  version: { about: 'Show the version.' },
} as const satisfies Record<string, FlagSpec>;

export type FlagName = keyof typeof FLAGS;

export interface CommandSpec {
  readonly usage: string;
  readonly about: string;
  readonly flags: readonly FlagName[];
}

export const SHARED_FLAGS: readonly FlagName[] = ['config', 'context', 'log-file', 'help', 'version'];

export const COMMANDS = {
  '': { usage: '< RESOURCE_LIST', about: 'Run as a KRM function, under kustomize or kpt.', flags: [] },
  fn: { usage: 'NAME < RESOURCE_LIST', about: 'The same, with one function.', flags: [] },
  render: { usage: '[PATH...]', about: 'Print manifests that are ready to apply.', flags: ['diff', 'write'] },
  check: { usage: '[PATH...]', about: 'Report findings, and a verdict for each workload as it is.', flags: ['format'] },
  explain: {
    usage: 'KIND/NAME [PATH...] | CODE',
    about: "Show one workload's queue, demand, flavors and edits, or describe a finding.",
    flags: [],
  },
  argocd: { usage: '', about: 'Render the current folder as an Argo CD plugin.', flags: [] },
} as const satisfies Record<string, CommandSpec>;

export type CommandName = keyof typeof COMMANDS;
