import { type Stats, statSync } from 'node:fs';
import { relative, sep } from 'node:path';

/** Undefined for what is not there, or cannot be reached. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function isFile(path: string): boolean {
  return statOf(path)?.isFile() === true;
}

export function isFolder(path: string): boolean {
  return statOf(path)?.isDirectory() === true;
}

/** With forward slashes. */
export function pathFrom(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, '/') || '.';
}
