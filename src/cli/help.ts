import { ALL_FUNCTIONS_KIND, CONFIG_API_VERSION, FUNCTIONS } from '../../functions';
import type { KrmFunction } from '../engine/function';
import { flagOf, OPTION_SPECS } from '../engine/options';
import { COMMANDS, type CommandSpec, FLAGS, type FlagSpec } from './commands';

const WIDTH = 100;
const COLUMN = 32;

type Row = readonly [term: string, text: string];

function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

function section(title: string, rows: readonly Row[]): string {
  const margin = `\n${' '.repeat(COLUMN + 2)}`;
  const lines = rows.map(
    ([term, text]) =>
      `  ${term.length < COLUMN - 1 ? term.padEnd(COLUMN) : term + margin}${wrap(text, WIDTH - COLUMN - 2).join(margin)}`,
  );
  return `${title}:\n${lines.join('\n')}\n`;
}

function optionRows(term: (name: string, value: string | undefined) => string): Row[] {
  return [...OPTION_SPECS].map(([name, spec]) => [
    term(name, spec.value ?? spec.choices?.join('|')),
    `${spec.about} Default: ${spec.default}.`,
  ]);
}

function flagRows(): Row[] {
  return Object.entries<FlagSpec>(FLAGS).map(([name, { value, about }]) => {
    const [command] =
      Object.entries<CommandSpec>(COMMANDS).find(([, { flags }]) => flags.some((flag) => flag === name)) ?? [];
    return [`--${name} ${value ?? ''}`.trimEnd(), command === undefined ? about : `${command}: ${about}`];
  });
}

const EXIT_STATUS = 'Exit status: 0 fine; 1 a finding at or above failOn; 2 unusable input, options or usage.\n';

export function generalHelp(): string {
  const commands = Object.entries(COMMANDS).map(([name, { usage, about }]): Row => [
    ['krm-propagate', name, usage].filter(Boolean).join(' '),
    about,
  ]);
  return [
    "krm-propagate propagates queue labels, snapshot metadata and flavor placement,\nand predicts Kueue's admission offline.\n",
    `${section('Usage', commands)}\nA PATH is a file, a folder, a kustomization, or - for stdin, which is also the default.\n`,
    section(
      'Functions',
      FUNCTIONS.map(({ name, summary }) => [name, summary]),
    ),
    section('Flags', flagRows()),
    section(
      'Options',
      optionRows((name, value) => (value === undefined ? `--[no-]${flagOf(name)}` : `--${flagOf(name)} ${value}`)),
    ),
    `A function config (${CONFIG_API_VERSION}, kind ${ALL_FUNCTIONS_KIND}) takes the options under spec,\nin camel case: failOn. A ConfigMap takes them under data, lists as a,b and maps as a=1,b=2.\n`,
    EXIT_STATUS,
  ].join('\n');
}

/** What `kpt fn doc` shows for a function's image. */
export function functionHelp({ name, summary, configKind }: KrmFunction): string {
  return [
    `${name}\n\n${wrap(summary, WIDTH).join('\n')}\n`,
    `Usage: krm-propagate fn ${name} < RESOURCE_LIST\n`,
    `The functionConfig is optional. It is a ConfigMap with the options under data, or:\n\n  apiVersion: ${CONFIG_API_VERSION}\n  kind: ${configKind}\n  metadata:\n    name: ${name}\n  spec: {}\n`,
    section(
      'Options, which all functions share',
      optionRows((option, value) => `${option}: ${value ?? 'true|false'}`),
    ),
    EXIT_STATUS,
  ].join('\n');
}
