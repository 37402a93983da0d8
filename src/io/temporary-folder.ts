import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ifInterrupted } from './interrupts';
import { onPath } from './read-bytes';

/** Gives `work` the real path of an empty folder, which is removed when it ends, or when a signal ends the process. */
export function withTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = onPath(tmpdir(), 'written', () => realpathSync.native(mkdtempSync(join(tmpdir(), 'krm-propagate-'))));
  // Handing each small step to another thread would take longer than the step.
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  return ifInterrupted(remove, async () => {
    try {
      return await work(folder);
    } finally {
      remove();
    }
  });
}
