import { execFile } from 'node:child_process';
import { InputError } from '../support/input-error';
import { causeOf } from './read-bytes';

export interface ProgramRun {
  readonly succeeded: boolean;
  readonly stdout: Buffer;
  /** On one line. */
  readonly message: string;
}

/** Below the longest string that V8 makes. */
const MAX_OUTPUT_BYTES = 500 << 20;

const HOW_TO_GET = {
  git: 'https://git-scm.com/downloads',
  kubectl: 'https://kubernetes.io/docs/tasks/tools/',
};

export function runProgram(
  program: keyof typeof HOW_TO_GET,
  args: readonly string[],
  { cwd, input }: { readonly cwd?: string; readonly input?: string } = {},
): Promise<ProgramRun> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { cwd, encoding: 'buffer', maxBuffer: MAX_OUTPUT_BYTES },
      (error, stdout, stderr) => {
        if (error?.code === 'ENOENT') {
          reject(new InputError(`${program} is not on PATH: install it from ${HOW_TO_GET[program]}`));
          return;
        }
        const said = stderr
          .toString()
          .trim()
          .replace(/\s*\n\s*/g, ' ');
        resolve({ succeeded: error === null, stdout, message: said === '' && error !== null ? causeOf(error) : said });
      },
    );
    // A program that ends before it has read its input says why itself.
    child.stdin?.on('error', () => undefined).end(input);
  });
}
