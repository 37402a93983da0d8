import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import type * as Zlib from 'node:zlib';
import { compiledCodeName, type Program } from './compiled-code';

/**
 * The executable. Loading the program takes longer than running it on a small input, so the build saves it compiled
 * beside this file: whole, and with only what a KRM function needs. Without those files the copy at the end of this
 * one runs. That is packed, and in a comment, since Node.js reads all of this file at each start.
 */

declare const PROGRAMS: Readonly<Record<'whole' | 'function', Program>>;

const filename = 'krm-propagate';

function compiled(program: Program): Script | undefined {
  let bytes: Buffer;
  try {
    bytes = readFileSync(`${__dirname}/${compiledCodeName(program)}`);
  } catch {
    return undefined;
  }
  if (bytes.length <= program.length) return undefined;
  return new Script(bytes.toString('latin1', 0, program.length), {
    filename,
    cachedData: bytes.subarray(program.length),
  });
}

function unpacked(): Script {
  const { brotliDecompressSync } = require('node:zlib') as typeof Zlib;
  const packed = readFileSync(__filename, 'latin1').split(' ').at(-1) ?? '';
  return new Script(brotliDecompressSync(Buffer.from(packed, 'base64')).toString(), { filename });
}

/** As kustomize, kpt and the images call it. */
const isFunction = /^(?:fn [a-z][a-z-]*)?$/.test(process.argv.slice(2).join(' '));
const script = compiled(PROGRAMS[isFunction ? 'function' : 'whole']) ?? unpacked();
(script.runInThisContext() as (load: NodeJS.Require) => void)(require);
