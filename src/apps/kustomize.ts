import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { type Boundary, outsideError } from '../io/boundary';
import { decode } from '../io/encoding';
import { ByteBudget, causeOf, errorCode } from '../io/read-bytes';
import { InputError } from '../support/input-error';
import { readDocuments } from '../yaml/document';
import { entriesOf, type Node, textOf } from '../yaml/node';
import { Source } from '../yaml/source';
import { KUSTOMIZATION_FILES } from './folder-kinds';

const BUILDERS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;

/** Where a kustomization names files or folders: of resources, and of the configs of its plugins. */
const RESOURCE_FIELDS = ['resources', 'bases', 'components'];
const PLUGIN_FIELDS = ['generators', 'transformers', 'validators'];
/** Where a kustomization, or the config of a built-in plugin, names a file. */
const FILE_FIELDS = [
  'crds',
  'configurations',
  'patchesStrategicMerge',
  'path',
  'paths',
  'targetFilePath',
  ...['patches', 'patchesJson6902', 'replacements', 'openapi'].map((field) => `${field}.path`),
  ...['', 'configMapGenerator.', 'secretGenerator.'].flatMap((owner) => [`${owner}env`, `${owner}envs`]),
];
/** The same, as `FILE` or `KEY=FILE`. */
const KEYED_FILE_FIELDS = ['files', 'configMapGenerator.files', 'secretGenerator.files'];

const REMOTE = /^(?:[a-z+]+:\/\/|https?:|git::|[\w.-]+@[^/:]*[/:]|github\.com[/:])/i;
const INLINE = /\n|^\s*\{/;

function textsAt(node: Node | undefined, steps: readonly string[]): string[] {
  if (node?.kind === 'sequence') return node.items.flatMap((item) => textsAt(item, steps));
  const [step, ...rest] = steps;
  if (step === undefined) return [textOf(node) ?? []].flat();
  // kustomize matches field names in any case.
  const entries = node?.kind === 'mapping' ? entriesOf(node) : [];
  return entries.flatMap(([key, value]) => (key.toUpperCase() === step.toUpperCase() ? textsAt(value, rest) : []));
}

function entriesAt(roots: readonly Node[], fields: readonly string[]): string[] {
  return roots.flatMap((root) => fields.flatMap((field) => textsAt(root, field.split('.'))));
}

function filesNamedBy(roots: readonly Node[]): string[] {
  const keyed = entriesAt(roots, KEYED_FILE_FIELDS).map((entry) => entry.slice(entry.indexOf('=') + 1));
  return [...entriesAt(roots, FILE_FIELDS), ...keyed];
}

function parse(name: string, text: string): Node[] {
  return readDocuments(new Source(name, text), ({ root }) => root ?? []).flat();
}

function parseFile(path: string): Node[] {
  return parse(path, decode(path, new ByteBudget().readFile(path)).text);
}

/** kustomize follows bases anywhere and fetches any URL, so what a kustomization names is checked before it runs. */
class Reach {
  private readonly boundary: Boundary;
  private readonly seen = new Set<string>();

  constructor(boundary: Boundary) {
    this.boundary = boundary;
  }

  /** `ofPlugins`: the folder's resources are configs, which name files in their turn. */
  checkFolder(folder: string, ofPlugins: boolean): void {
    const real = realpathSync.native(folder);
    if (this.seen.size === this.seen.add(`${ofPlugins} ${real}`).size) return;
    for (const name of KUSTOMIZATION_FILES.filter((each) => existsSync(join(real, each)))) {
      const file = relative('.', join(real, name));
      this.boundary(file);
      const roots = parseFile(file);
      for (const entry of filesNamedBy(roots)) this.locate(file, entry);
      for (const entry of entriesAt(roots, RESOURCE_FIELDS)) this.follow(file, entry, ofPlugins);
      for (const entry of entriesAt(roots, PLUGIN_FIELDS)) this.follow(file, entry, true);
    }
  }

  /** The path that an entry stands for, or undefined if it is YAML written in place. */
  private locate(file: string, entry: string): string | undefined {
    const named = `${file} names ${entry}`;
    const path = resolve(dirname(file), entry);
    if (REMOTE.test(entry)) throw outsideError(named);
    if (INLINE.test(entry) && !existsSync(path)) return undefined;
    this.boundary(path, named);
    return path;
  }

  private follow(file: string, entry: string, isPlugin: boolean): void {
    const path = this.locate(file, entry);
    if (path !== undefined && statSync(path).isDirectory()) return this.checkFolder(path, isPlugin);
    if (!isPlugin) return;
    const name = path === undefined ? file : relative('.', path);
    // kustomize itself keeps a plugin's local files within the folder of the kustomization that runs it.
    const remote = filesNamedBy(path === undefined ? parse(name, entry) : parseFile(name)).find((each) =>
      REMOTE.test(each),
    );
    if (remote !== undefined) throw outsideError(`${name} names ${remote}`);
  }
}

/** The output of `kustomize build`, or of `kubectl kustomize` where only that is installed. */
export function buildKustomization(folder: string, budget: ByteBudget, boundary: Boundary | undefined): Buffer {
  if (boundary !== undefined) new Reach(boundary).checkFolder(folder, false);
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
