import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../support/input-error';
import { encode } from './encoding';
import type { ChangedInput } from './input';
import { errorCode, onPath } from './read-bytes';

interface Staged {
  readonly change: ChangedInput;
  /** The file itself, not a link to it. */
  readonly target: string;
  readonly temporary: string;
}

function keepOwner(descriptor: number, uid: number, gid: number): void {
  try {
    fchownSync(descriptor, uid, gid);
  } catch (error) {
    // Only root may give a file away; anyone else's rewrite belongs to them, as with any editor.
    if (!['EPERM', 'EINVAL', 'ENOTSUP'].includes(errorCode(error) ?? '')) throw error;
  }
}

function stage({ change: { input }, target, temporary }: Staged, text: string): void {
  const stats = statSync(target);
  if (!stats.isFile()) throw new InputError(`${input.name}: cannot be written: it is not a regular file`);
  const descriptor = openSync(temporary, 'wx', 0o600);
  try {
    writeFileSync(descriptor, encode(text, input.encoding));
    keepOwner(descriptor, stats.uid, stats.gid);
    fchmodSync(descriptor, stats.mode);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Writes every file beside its original first, and renames only then. If a rename fails, the earlier ones are undone. */
export function writeAll(changes: readonly ChangedInput[]): void {
  const files = changes.map((change, index): Staged => {
    const target = onPath(change.input.name, 'written', () => realpathSync.native(change.input.name));
    return { change, target, temporary: join(dirname(target), `.krm-propagate-${process.pid}-${index}.tmp`) };
  });
  const replaced: Staged[] = [];
  try {
    for (const file of files) onPath(file.change.input.name, 'written', () => stage(file, file.change.text));
    for (const file of files) {
      onPath(file.change.input.name, 'written', () => renameSync(file.temporary, file.target));
      replaced.push(file);
    }
  } catch (error) {
    for (const file of replaced) {
      onPath(file.change.input.name, 'restored', () => {
        stage(file, file.change.input.text);
        renameSync(file.temporary, file.target);
      });
    }
    for (const { temporary } of files) rmSync(temporary, { force: true });
    throw error;
  }
}
