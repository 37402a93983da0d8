import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ifInterrupted } from './interrupts';
import { onPath } from './read-bytes';

const EVERYTHING = { recursive: true, force: true };

/** Gives `work` the real path of an empty folder, which is removed when it ends, or when a signal ends the process. */
export function withTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = onPath(tmpdir(), 'written', () => realpathSync.native(mkdtempSync(join(tmpdir(), 'krm-propagate-'))));
  return ifInterrupted(
    () => rmSync(folder, EVERYTHING),
    async () => {
      try {
        return await work(folder);
      } finally {
        await rm(folder, EVERYTHING);
      }
    },
  );
}
