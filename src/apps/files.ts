import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import type { Boundary } from '../io/boundary';
import { decode } from '../io/encoding';
import type { Input } from '../io/input';
import { ByteBudget, errorCode, onPath } from '../io/read-bytes';
import { readStdin, STDIN } from '../io/stdin';
import { InputError } from '../support/input-error';
import { CHART_FILE, IGNORE_FILE, isManifestFile, KUSTOMIZATION_FILES } from './folder-kinds';
import { buildKustomization } from './kustomize';

export interface Request {
  /** Files, folders, or `-`. */
  readonly paths: readonly string[];
  readonly context: readonly string[];
  /** Files that a folder may hold and that are no input, such as the config. */
  readonly others?: readonly string[];
  /** The files will be written, so there must be files. */
  readonly inPlace?: boolean;
  readonly boundary?: Boundary;
  readonly budget?: ByteBudget;
}

interface IgnoreRules {
  readonly rules: Ignore;
  /** From the `.krmignore` to the current folder, with a slash at the end. */
  readonly prefix: string;
}

/** A pipe, as in `<(command)`, has no real path. */
function identityOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

function isIgnored(name: string, stack: readonly IgnoreRules[]): boolean {
  return stack.reduce((hidden, { rules, prefix }) => {
    const { ignored, unignored } = rules.test(prefix + name);
    return ignored || (hidden && !unignored);
  }, false);
}

class Collector {
  readonly inputs: Input[] = [];
  private readonly request: Request;
  private readonly budget: ByteBudget;
  /** Real paths, so that links lead nowhere twice. */
  private readonly seen = new Set<string>();
  /** What is named by itself is not read as a part of a folder around it, which may be in the other role. */
  private readonly named: ReadonlySet<string>;
  private external = false;

  constructor(request: Request) {
    this.request = request;
    this.budget = request.budget ?? new ByteBudget();
    const { paths, context, others = [] } = request;
    this.named = new Set([...paths, ...context, ...others].filter((path) => path !== STDIN).map(identityOf));
  }

  add(path: string, external: boolean): void {
    this.external = external;
    if (path === STDIN) {
      if (this.writes) throw new InputError('--write needs files or folders, not stdin');
      if (this.isNew(STDIN)) this.inputs.push(readStdin(this.budget, 'stream', external));
      return;
    }
    this.request.boundary?.(path);
    const isFolder = onPath(path, 'read', () => statSync(path)).isDirectory();
    const isKustomization = !isFolder && KUSTOMIZATION_FILES.includes(basename(path));
    const target = isKustomization ? dirname(path) : path;
    const real = identityOf(target);
    if (!this.isNew(real)) return;
    if (isFolder || isKustomization) this.folder(target, real, []);
    else this.file(path);
  }

  private get writes(): boolean {
    return this.request.inPlace === true && !this.external;
  }

  private isNew(identity: string): boolean {
    return this.seen.size < this.seen.add(identity).size;
  }

  private file(path: string): void {
    this.inputs.push({
      name: path,
      ...decode(path, this.budget.readFile(path)),
      form: 'file',
      external: this.external,
    });
  }

  private folder(path: string, real: string, outer: readonly IgnoreRules[]): void {
    const entries = onPath(path, 'read', () => readdirSync(path, { withFileTypes: true }));
    const holds = (name: string): boolean => entries.some((entry) => entry.name === name);
    const kustomization = KUSTOMIZATION_FILES.find(holds);
    if (kustomization !== undefined) return this.kustomization(path, join(path, kustomization));
    if (holds(CHART_FILE)) {
      throw new InputError(
        `${path}: this is a Helm chart, and its values are not ours to guess. ` +
          'Use "helm template ... | krm-propagate render", or krm-propagate as the post-renderer',
      );
    }
    const stack = holds(IGNORE_FILE) ? [...outer, this.ignoreRules(join(path, IGNORE_FILE))] : outer;
    for (const entry of entries.sort((left, right) => (left.name < right.name ? -1 : 1))) {
      if (entry.name !== '.git' && !isIgnored(entry.name, stack)) {
        this.entry(entry, join(path, entry.name), join(real, entry.name), stack);
      }
    }
  }

  private entry(entry: Dirent, path: string, unresolved: string, stack: readonly IgnoreRules[]): void {
    const { name } = entry;
    const isLink = entry.isSymbolicLink();
    const kind = isLink ? followLink(path, isManifestFile(name)) : entry;
    const isFolder = kind?.isDirectory() === true;
    if (kind === undefined || (isFolder ? isIgnored(`${name}/`, stack) : !isManifestFile(name))) return;
    if (isLink) this.request.boundary?.(path);
    const real = isLink ? identityOf(path) : unresolved;
    if (this.named.has(real) || !this.isNew(real)) return;
    if (isFolder) {
      this.folder(
        path,
        real,
        stack.map(({ rules, prefix }) => ({ rules, prefix: `${prefix}${name}/` })),
      );
    } else if (kind.isFile()) this.file(path);
    else throw new InputError(`${path}: cannot be read: it is not a regular file`);
  }

  private ignoreRules(path: string): IgnoreRules {
    this.request.boundary?.(path);
    const rules = ignore({ ignorecase: false, allowRelativePaths: true });
    return { rules: rules.add(decode(path, this.budget.readFile(path)).text), prefix: '' };
  }

  private kustomization(folder: string, file: string): void {
    if (this.writes) {
      throw new InputError(
        `${folder}: --write cannot edit a kustomization. Run krm-propagate as its transformer instead`,
      );
    }
    const built = buildKustomization(folder, this.budget, this.request.boundary);
    this.inputs.push({ name: file, ...decode(file, built), form: 'built', external: this.external });
  }
}

/** A broken link is an error only where it has a manifest's name. */
function followLink(path: string, required: boolean): Pick<Dirent, 'isDirectory' | 'isFile'> | undefined {
  return onPath(path, 'read', () => {
    try {
      return statSync(path);
    } catch (error) {
      if (required || !['ENOENT', 'ELOOP'].includes(errorCode(error) ?? '')) throw error;
      return undefined;
    }
  });
}

export function collectInputs(request: Request): Input[] {
  const collector = new Collector(request);
  for (const path of request.paths) collector.add(path, false);
  for (const path of request.context) collector.add(path, true);
  return collector.inputs;
}
