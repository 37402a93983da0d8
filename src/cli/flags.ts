/** What a command's spec is made of, and the flags that several commands share. */

export interface FlagSpec {
  /** How help shows the value. Undefined for a switch. */
  readonly value?: string;
  /** The values allowed. */
  readonly choices?: readonly string[];
  readonly about: string;
}

export type FlagSpecs = Readonly<Record<string, FlagSpec>>;

export interface CommandSpec {
  readonly usage: string;
  /** One line, for the list of commands. */
  readonly about: string;
  /** Further paragraphs, for the command's own help. */
  readonly details: readonly string[];
  /** Commands that share a flag's name must agree on whether it takes a value. */
  readonly flags: FlagSpecs;
  /** Whether the table of options supplies further flags. */
  readonly takesOptions: boolean;
}

/** Every command has these without naming them. */
export const GLOBAL_FLAGS = {
  'log-file': { value: 'FILE', about: 'Write the messages to this file too, for hosts that hide stderr.' },
  help: { about: 'Show the help of the command.' },
  version: { about: 'Show the version.' },
} as const satisfies FlagSpecs;

export const INPUT_FLAGS = {
  config: { value: 'FILE', about: 'A function config or ConfigMap with options. Flags win over it.' },
  context: { value: 'PATH', about: 'Objects to read but never emit or report on, such as the queues. Repeatable.' },
} as const satisfies FlagSpecs;

export const PROJECT_FLAGS = {
  cluster: { value: 'NAME', about: 'In a project, report on this cluster only. Repeatable.' },
  app: { value: 'NAME', about: 'In a project, report on this app only. It still sees the others. Repeatable.' },
} as const satisfies FlagSpecs;

export const ABOUT_PATHS = 'A PATH is a file, a folder, a kustomization, or - for stdin, which is also the default.';

export const ABOUT_PROJECTS =
  'A folder that holds krm-propagate.yaml is a project: the apps that the file names are read, and nothing else.';

/** The first format is the default. */
export function formatFlag(formats: readonly string[]): FlagSpec {
  return { value: formats.join('|'), choices: formats, about: `The form of the report. Default: ${formats[0]}.` };
}
