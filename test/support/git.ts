import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { exec, folder } from './programs';

const SETTINGS = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false', 'core.autocrlf=false'];

export function git(cwd, ...args) {
  const { status, stdout, stderr } = exec('git', [...SETTINGS.flatMap((each) => ['-c', each]), ...args], { cwd });
  if (status !== 0) throw new Error(stderr);
  return stdout;
}

export function commitAll(root) {
  git(root, 'add', '--all');
  git(root, 'commit', '--quiet', '--allow-empty', '--message=change');
  return root;
}

/** A Git repository whose one commit holds these files, or what `root` holds. */
export function repository(files, root = folder(files)) {
  git(root, 'init', '--quiet', '--initial-branch=main');
  return commitAll(root);
}

/** Replaces the first `from` in a file, which must have it. */
export function edit(root, name, from, to) {
  const text = readFileSync(join(root, name), 'utf8');
  expect(text).toContain(from);
  writeFileSync(join(root, name), text.replace(from, to));
}

/** The number of the first line that holds `text`. */
export const lineOf = (root, name, text) =>
  readFileSync(join(root, name), 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text)) + 1;
