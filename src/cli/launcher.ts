import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';

/**
 * The executable. Compiling the program takes longer than running it on a small input, so the build saves V8's
 * compiled code beside it. That is only ever used by the very Node.js that made it, and the program runs without it too.
 */

declare const PROGRAM_SOURCE: string;
declare const PROGRAM_HASH: string;

function savedCode(): Buffer | undefined {
  try {
    return readFileSync(
      `${__dirname}/krm-propagate-${PROGRAM_HASH}-${process.version}-${process.platform}-${process.arch}.cache`,
    );
  } catch {
    return undefined;
  }
}

const program = new Script(PROGRAM_SOURCE, {
  filename: 'krm-propagate',
  cachedData: savedCode(),
}).runInThisContext() as (load: NodeJS.Require) => void;
program(require);
