import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { compiledCodeName } from './compiled-code';

/**
 * The executable. Compiling the program takes longer than running it on a small input, so the build saves V8's
 * compiled code beside it. The program runs without it too.
 */

declare const PROGRAM_SOURCE: string;
declare const PROGRAM_HASH: string;

function savedCode(): Buffer | undefined {
  try {
    return readFileSync(`${__dirname}/${compiledCodeName(PROGRAM_HASH)}`);
  } catch {
    return undefined;
  }
}

const program = new Script(PROGRAM_SOURCE, {
  filename: 'krm-propagate',
  cachedData: savedCode(),
}).runInThisContext() as (load: NodeJS.Require) => void;
program(require);
