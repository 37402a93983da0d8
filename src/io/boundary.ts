import { realpathSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { InputError } from '../support/input-error';
import { onPath } from './read-bytes';

/** Gives the real path, or throws an InputError if it may not be read. `named` says who names it. */
export type Boundary = (path: string, named?: string) => string;

export function isInside(root: string, path: string): boolean {
  const way = relative(root, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

export function outsideError(named: string): InputError {
  return new InputError(`${named}: this leads outside the repository, and is not read`);
}

/** Allows only what lies under `root`, both as it is spelt and once links are followed. */
export function confinedTo(root: string): Boundary {
  return (path, named = path) => {
    if (!isInside(root, resolve(path))) throw outsideError(named);
    const real = onPath(named, 'read', () => realpathSync.native(path));
    if (!isInside(root, real)) throw outsideError(named);
    return real;
  };
}
