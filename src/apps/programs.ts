import { type ChildProcess, spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { causeOf, errorCode } from '../io/read-bytes';
import { MAX_INPUT_BYTES } from '../yaml/limits';
import { BuildError } from './failure';
import { ifInterrupted } from './interrupt';

/** More than there are cores, since a build also waits for the disk and for this process. */
export const BUILDS_AT_ONCE = 2 * availableParallelism();
const DEFAULT_TIME_LIMIT_SECONDS = 90;
const LONGEST_MESSAGE = 2000;

export const HOW_TO_GET = {
  kustomize: 'Install kustomize: https://kubectl.docs.kubernetes.io/installation/kustomize/',
  helm: 'Install Helm 3 or 4: https://helm.sh/docs/intro/install/',
} as const;

export interface Command {
  readonly program: string;
  /** The first is the subcommand. */
  readonly args: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  /** It starts programs of its own, which must end with it. */
  readonly hasChildren?: boolean;
  /** The folder that is built, and its kustomization or Chart.yaml, as messages name them. */
  readonly folder: string;
  readonly file: string;
  readonly timeLimitSeconds: number | undefined;
  readonly translate?: (message: string) => string;
}

interface Ending {
  readonly stdout: Buffer;
  readonly stderr: string;
  /** Undefined for success. */
  readonly failure: string | undefined;
}

function stop(child: ChildProcess, asGroup: boolean): void {
  child.stdout?.destroy();
  child.stderr?.destroy();
  try {
    if (asGroup && child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
    else child.kill('SIGKILL');
  } catch (error) {
    if (errorCode(error) !== 'ESRCH') throw error;
  }
}

function execute({ program, args, env, hasChildren, timeLimitSeconds }: Command): Promise<Ending> {
  const seconds = timeLimitSeconds ?? DEFAULT_TIME_LIMIT_SECONDS;
  const detached = hasChildren === true && process.platform !== 'win32';
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], env, detached });
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  let size = 0;
  let stopped: string | undefined;
  const stopFor = (reason: string): void => {
    stopped ??= reason;
    stop(child, detached);
  };
  const keepIn = (chunks: Buffer[]) => (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MAX_INPUT_BYTES) chunks.push(chunk);
    else stopFor(`was stopped: its output is larger than the limit of ${MAX_INPUT_BYTES >> 20} MiB`);
  };
  const timer = setTimeout(() => stopFor(`was stopped at the time limit of ${seconds} s`), seconds * 1000);
  const ended = new Promise<Ending>((resolve, reject) => {
    child.on('error', reject);
    child.stdout.on('data', keepIn(stdout));
    child.stderr.on('data', keepIn(stderr));
    child.on('close', (status, signal) =>
      resolve({
        stdout: Buffer.concat(stdout),
        stderr: Buffer.concat(stderr).toString(),
        failure: stopped ?? (status === 0 ? undefined : `failed (${signal ?? `exit ${status}`})`),
      }),
    );
  });
  return ifInterrupted(
    () => stop(child, detached),
    () => ended,
  ).finally(() => clearTimeout(timer));
}

/** On one line, and without the warnings and hints that have nothing to do with the failure. */
function complaintIn(stderr: string): string {
  const lines = stderr.split('\n').map((line) => line.trim());
  const text = lines.filter((line) => line !== '' && !/^(?:# Warning: |Use --debug flag)/.test(line)).join(' ');
  // Both programs put the innermost cause last.
  return text.length > LONGEST_MESSAGE ? `...${text.slice(-LONGEST_MESSAGE)}` : text;
}

/** The program's output, or undefined if it is not on PATH. */
export async function outputOf(command: Command): Promise<Buffer | undefined> {
  const { program, args, folder, file, translate = (message: string): string => message } = command;
  const failed = (how: string): BuildError =>
    new BuildError(`${folder}: "${program} ${args[0]}" ${how}`, { place: { file } });
  let ending: Ending;
  try {
    ending = await execute(command);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw errorCode(error) === undefined ? error : failed(`could not be started: ${causeOf(error)}`);
  }
  if (ending.failure === undefined) return ending.stdout;
  const complaint = complaintIn(translate(ending.stderr));
  throw failed(complaint === '' ? ending.failure : `${ending.failure}: ${complaint}`);
}
