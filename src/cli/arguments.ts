import { parseArgs } from 'node:util';
import { fromText, readOptions } from '../config/parse-options';
import { flagOf, OPTION_SPECS, type Options } from '../engine/options';
import { InputError } from '../support/input-error';
import { didYouMean } from '../support/nearest';
import { quote } from '../support/wording';
import { type CommandName, COMMANDS, type FlagName, FLAGS, SHARED_FLAGS } from './commands';

export interface Invocation {
  readonly command: CommandName;
  readonly operands: readonly string[];
  /** Each value given for a flag; a switch has an empty one. */
  readonly flags: ReadonlyMap<FlagName, readonly string[]>;
  readonly options: Options;
}

function isKeyOf<T extends object>(table: T, key: string): key is Extract<keyof T, string> {
  return Object.hasOwn(table, key);
}

const OPTION_BY_FLAG = new Map([...OPTION_SPECS.keys()].map((name) => [flagOf(name), name]));

function takesValue(flag: string): boolean {
  if (isKeyOf(FLAGS, flag)) return 'value' in FLAGS[flag];
  return (OPTION_SPECS.get(OPTION_BY_FLAG.get(flag) ?? '')?.type ?? 'boolean') !== 'boolean';
}

function tokenize(args: readonly string[]): {
  positionals: string[];
  given: { flag: string; raw: string; value: string | undefined }[];
} {
  const known = [...Object.keys(FLAGS), ...OPTION_BY_FLAG.keys()];
  const types = Object.fromEntries(
    known.map((flag) => [flag, { type: takesValue(flag) ? 'string' : 'boolean' } as const]),
  );
  const options = { ...types, help: { type: 'boolean', short: 'h' } } as const;
  const { tokens, positionals } = parseArgs({ args: [...args], options, strict: false, tokens: true });
  const given = tokens.flatMap((token) => {
    if (token.kind !== 'option') return [];
    const { name: flag, rawName: raw, value, inlineValue } = token;
    if (takesValue(flag) && (value === undefined || (inlineValue !== true && value.startsWith('--')))) {
      throw new InputError(`${raw} needs a value`);
    }
    return [{ flag, raw, value }];
  });
  return { positionals, given };
}

/** Found apart from the rest, so that a fault in the other arguments reaches the log too. */
export function findLogFile(args: readonly string[]): string | undefined {
  if (args.length === 0) return undefined;
  const path = parseArgs({ args: [...args], options: { 'log-file': { type: 'string' } }, strict: false }).values[
    'log-file'
  ];
  return typeof path === 'string' && !path.startsWith('--') ? path : undefined;
}

export function parseArguments(args: readonly string[]): Invocation {
  if (args.length === 0) return { command: '', operands: [], flags: new Map(), options: {} };
  const { positionals, given } = tokenize(args);
  const [command = '', ...operands] = positionals;
  if (!isKeyOf(COMMANDS, command)) {
    const hint = didYouMean(command, Object.keys(COMMANDS));
    throw new InputError(
      `unknown command ${quote(command)}${hint === '' ? '. To render files, use "krm-propagate render PATH"' : hint}`,
    );
  }
  const allowed: readonly FlagName[] = [...SHARED_FLAGS, ...COMMANDS[command].flags];
  const flags = new Map<FlagName, string[]>();
  const texts = new Map<string, string>();
  for (const { flag, raw, value } of given) {
    const negated = flag.startsWith('no-') && !takesValue(flag.slice(3)) && value === undefined;
    const option = OPTION_BY_FLAG.get(negated ? flag.slice(3) : flag);
    if (option !== undefined) {
      const type = OPTION_SPECS.get(option)?.type;
      const earlier = type === 'list' || type === 'map' ? texts.get(option) : undefined;
      texts.set(option, earlier === undefined ? (value ?? String(!negated)) : `${earlier},${value}`);
    } else if (!isKeyOf(FLAGS, flag)) {
      throw new InputError(
        `unknown option ${raw}${didYouMean(
          raw,
          [...allowed, ...OPTION_BY_FLAG.keys()].map((name) => `--${name}`),
        )}`,
      );
    } else if (!allowed.includes(flag)) {
      throw new InputError(`${raw} is not an option of "krm-propagate${command === '' ? '' : ` ${command}`}"`);
    } else if (!takesValue(flag) && value !== undefined) {
      throw new InputError(`${raw} takes no value`);
    } else {
      flags.set(flag, [...(flags.get(flag) ?? []), value ?? '']);
    }
  }
  const options = readOptions(
    [...texts].map(([name, text]) => ({ name, value: fromText(name, text), place: `--${flagOf(name)}` })),
  );
  return { command, operands, flags, options };
}
