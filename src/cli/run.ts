import { FUNCTIONS } from '../../functions';
import type { KrmFunction } from '../engine/function';
import { FUNCTION_NAMES } from '../engine/options';
import { runResourceList } from '../hosts/resource-list';
import { ByteBudget, causeOf } from '../io/read-bytes';
import { readStdin } from '../io/stdin';
import { NO_COLOUR, type Paint, safe } from '../reports/terminal';
import { formatMessage } from '../reports/text';
import { InputError } from '../support/input-error';
import { didYouMean } from '../support/nearest';
import { VERSION } from '../support/version';
import { quote } from '../support/wording';
import { findLogFile, type Invocation, parseArguments } from './arguments';
import { FILE_COMMANDS } from './file-commands';
import { commandHelp, functionHelp, generalHelp } from './help';
import { type CommandOutcome, withoutNotes } from './outcome';
import { isTerminal, paintFor, writeLogFile, writeStderr, writeStdout } from './output';
import { configsOf } from './settings';
import { tuneFor } from './tuning';

function namedFunction([name, extra]: readonly string[]): KrmFunction {
  const fn = FUNCTIONS.find((each) => each.name === name);
  if (extra !== undefined) throw new InputError(`"krm-propagate fn" reads stdin, and takes no ${quote(extra)}`);
  if (fn !== undefined) return fn;
  const wrong = name === undefined ? '' : `, not ${quote(name)}${didYouMean(name, FUNCTION_NAMES)}`;
  throw new InputError(`"krm-propagate fn" takes one of ${FUNCTION_NAMES.join(', ')}${wrong}`);
}

async function runAsFunction(invocation: Invocation, picks: KrmFunction | undefined): Promise<CommandOutcome> {
  const configs = [...configsOf(invocation), { picks, options: {} }];
  const budget = new ByteBudget();
  const input = readStdin(budget, 'resource-list');
  await tuneFor(input.text.length);
  const paths = invocation.flags.get('context');
  const context =
    paths === undefined ? [] : (await import('../apps/files')).collectInputs({ paths: [], context: paths, budget });
  const { output, processed } = runResourceList(input, context, configs);
  return { stdout: output, findings: withoutNotes(processed.reported), failed: processed.failed };
}

async function dispatch(invocation: Invocation): Promise<CommandOutcome> {
  const { command, flags, operands } = invocation;
  const asksForHelp = flags.has('help');
  if (flags.has('version')) return { stdout: `${VERSION}\n` };
  if (command !== '' && command !== 'fn') {
    return asksForHelp ? { stdout: commandHelp(command) } : (await FILE_COMMANDS[command]())(invocation);
  }
  const fn = command === '' || (asksForHelp && operands.length === 0) ? undefined : namedFunction(operands);
  if (asksForHelp || isTerminal(0)) return { stdout: fn === undefined ? generalHelp() : functionHelp(fn) };
  return runAsFunction(invocation, fn);
}

function messages({ findings = [], notes = [] }: CommandOutcome, paint: Paint): string {
  return findings.map((each) => formatMessage(each, paint)).join('') + notes.map((note) => `${safe(note)}\n`).join('');
}

function failure(error: unknown): string {
  const message = error instanceof InputError ? error.message : `internal error, please report it: ${causeOf(error)}`;
  return `krm-propagate: ${safe(message)}\n`;
}

function log(path: string | undefined, text: string): void {
  try {
    if (path !== undefined) writeLogFile(path, text);
  } catch (error) {
    writeStderr(failure(error));
  }
}

/** Returns the exit status. */
export async function run(args: readonly string[]): Promise<number> {
  const logFile = findLogFile(args);
  try {
    const outcome = await dispatch(parseArguments(args));
    const plain = messages(outcome, NO_COLOUR);
    log(logFile, plain);
    if (plain !== '') writeStderr(paintFor(2) === NO_COLOUR ? plain : messages(outcome, paintFor(2)));
    writeStdout(outcome.stdout);
    return outcome.failed === true ? 1 : 0;
  } catch (error) {
    log(logFile, failure(error));
    writeStderr(failure(error));
    return 2;
  }
}
