import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { readDocuments } from '../yaml/document';
import { InputError } from '../yaml/errors';
import { childrenOf, get, sequence, textOf } from '../yaml/node';
import { Source } from '../yaml/source';
import type { Boundary } from './boundary';
import { decode } from './encoding';
import { KUSTOMIZATION_FILES } from './folder-kinds';
import { type ByteBudget, causeOf, errorCode, onPath } from './read-bytes';

const BUILDERS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;

/** The fields that may name a folder. kustomize itself keeps the files of the others within the kustomization's own. */
const FOLDER_FIELDS = ['resources', 'bases', 'components', 'generators', 'transformers', 'validators'];
const FILE_FIELDS = ['crds', 'configurations', 'patchesStrategicMerge'];

function namedPaths(file: string): string[] {
  const { text } = decode(
    file,
    onPath(file, 'read', () => readFileSync(file)),
  );
  return readDocuments(new Source(file, text), ({ root }) => {
    const fields = root?.kind === 'mapping' ? root.keys : [];
    // kustomize matches field names in any case.
    const lists = fields.filter((key) =>
      [...FOLDER_FIELDS, ...FILE_FIELDS].some((field) => field.toLowerCase() === key.toLowerCase()),
    );
    return lists.flatMap((key) => childrenOf(get(root, key) ?? sequence()).flatMap((entry) => textOf(entry) ?? []));
  }).flat();
}

/** kustomize follows bases anywhere, remote ones too, so they are checked before it runs. */
function checkReach(folder: string, boundary: Boundary, seen: Set<string>): void {
  const real = realpathSync.native(folder);
  if (seen.size === seen.add(real).size) return;
  for (const file of KUSTOMIZATION_FILES.map((name) => join(real, name)).filter((path) => existsSync(path))) {
    const shown = join(folder, file.slice(real.length + 1));
    boundary(file, shown);
    for (const entry of namedPaths(file).filter((each) => !/\n|^\s*\{/.test(each))) {
      const named = `${shown} names ${entry}`;
      if (/^(?:[a-z+]+::?\/\/|git::|[\w.-]+@|github\.com[/:])/i.test(entry))
        throw new InputError(`${named}: this is outside the repository, and is not read`);
      const path = resolve(real, entry);
      boundary(path, named);
      if (statSync(path).isDirectory()) checkReach(relative('.', path) || '.', boundary, seen);
    }
  }
}

/** The output of `kustomize build`, or of `kubectl kustomize` where only that is installed. */
export function buildKustomization(folder: string, budget: ByteBudget, boundary: Boundary | undefined): Buffer {
  if (boundary !== undefined) checkReach(folder, boundary, new Set());
  for (const [program, command] of BUILDERS) {
    // An absolute path cannot be taken for a flag or a URL.
    const run = spawnSync(program, [command, resolve(folder)], {
      stdio: ['ignore', 'pipe', 'pipe'],
      maxBuffer: budget.remaining + 1,
    });
    if (errorCode(run.error) === 'ENOENT') continue;
    if (errorCode(run.error) === 'ENOBUFS') budget.spend(folder, budget.remaining + 1);
    if (run.error !== undefined || run.status !== 0) {
      const cause =
        run.error === undefined
          ? run.stderr
              .toString()
              .trim()
              .replace(/\s*\n\s*/g, ' ')
          : causeOf(run.error);
      throw new InputError(
        `${folder}: "${program} ${command}" failed (${run.signal ?? `exit ${run.status}`}): ${cause}`,
      );
    }
    budget.spend(folder, run.stdout.length);
    return run.stdout;
  }
  throw new InputError(`${folder}: this is a kustomization, and neither kustomize nor kubectl is on PATH`);
}
