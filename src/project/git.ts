import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The Git checkout that a folder lies in. */
export interface GitCheckout {
  /** Absolute. */
  readonly top: string;
  /** URLs. There are none where Git is not installed. */
  readonly remotes: readonly string[];
}

function remotesOf(top: string): string[] {
  // Reading the file by name works in a checkout that another user owns, as in a CI container.
  const config = join(top, '.git', 'config');
  const where = existsSync(config) ? ['--file', config] : [];
  const { stdout } = spawnSync('git', ['config', ...where, '--get-regexp', String.raw`^remote\..*\.url$`], {
    cwd: top,
    encoding: 'utf8',
  });
  return (stdout as string | null)?.match(/(?<=\.url ).+/g) ?? [];
}

function topOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : topOf(dirname(folder));
}

export function readGit(folder: string): GitCheckout | undefined {
  const top = topOf(realpathSync.native(folder));
  return top === undefined ? undefined : { top, remotes: remotesOf(top) };
}
