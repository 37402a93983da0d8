import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { CHART_FILE, IGNORE_FILE, isManifestFile, KUSTOMIZATION_FILES } from '../apps/folder-kinds';
import { isFile } from '../io/paths';
import { onPath } from '../io/read-bytes';
import { entriesOfFolder } from './files';

/** A folder that may hold an app. */
export interface Folder {
  /** From where the survey began. */
  readonly path: string;
  readonly kind: 'kustomization' | 'chart' | 'package' | 'plain';
  /** The names of its YAML and JSON files. */
  readonly files: readonly string[];
  /** The names of those that are ignored. */
  readonly ignored: readonly string[];
  readonly hasSubfolders: boolean;
  /** The nearest kustomization above it. */
  readonly within: string | undefined;
}

interface Rules {
  readonly folder: string;
  readonly rules: Ignore;
}

function rulesIn(top: string, folder: string): Rules[] {
  return ['.gitignore', IGNORE_FILE]
    .map((name) => join(top, folder, name))
    .filter(isFile)
    .map((file) => ({
      folder,
      rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(
        onPath(file, 'read', () => readFileSync(file, 'utf8')),
      ),
    }));
}

function isIgnored(path: string, end: '' | '/', stack: readonly Rules[]): boolean {
  return stack.reduce((hidden, { folder, rules }) => {
    const { ignored, unignored } = rules.test(path.slice(folder === '.' ? 0 : folder.length + 1) + end);
    return ignored || (hidden && !unignored);
  }, false);
}

function* visit(top: string, path: string, outer: readonly Rules[], within: string | undefined): Generator<Folder> {
  const stack = [...outer, ...rulesIn(top, path)];
  const entries = entriesOfFolder(join(top, path));
  const holds = (name: string): boolean => entries.some((entry) => entry.name === name);
  const kind = KUSTOMIZATION_FILES.some(holds)
    ? 'kustomization'
    : holds(CHART_FILE)
      ? 'chart'
      : holds('Kptfile')
        ? 'package'
        : 'plain';
  const all = entries.filter((entry) => !entry.isDirectory() && isManifestFile(entry.name)).map(({ name }) => name);
  const ignored = all.filter((name) => isIgnored(posix.join(path, name), '', stack));
  const files = all.filter((name) => !ignored.includes(name));
  const hasSubfolders = entries.some((entry) => entry.isDirectory() || entry.isSymbolicLink());
  if (kind !== 'plain' || files.length > 0) yield { path, kind, files, ignored, hasSubfolders, within };
  if (kind === 'chart' || kind === 'package') return;
  for (const { name } of entries.filter((entry) => entry.isDirectory())) {
    const inner = posix.join(path, name);
    if (name.startsWith('.') || name === 'node_modules' || isIgnored(inner, '/', stack)) continue;
    yield* visit(top, inner, stack, kind === 'kustomization' ? path : within);
  }
}

/** Passes over hidden folders, `node_modules`, and what `.gitignore` or `.krmignore` hides. */
export function survey(top: string): Folder[] {
  return [...visit(top, '.', [], undefined)];
}
