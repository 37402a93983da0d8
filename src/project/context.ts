import type { FilePlace } from '../engine/finding';
import type { LoadedInput, Loader } from '../manifests/load';
import { isClusterScoped } from '../resource/resource';
import { remembered } from '../support/collections';
import { matchesOf } from './listed-apps';
import { type MissingApp, type PlannedApp, unbuilt } from './planned-app';
import type { ListedPath } from './project';
import { loadInputs, type Workspace } from './workspace';

interface ContextPath {
  readonly path: string;
  readonly root: string;
  readonly place: FilePlace | undefined;
}

function needsNamespace({ read }: LoadedInput): boolean {
  return read.some((resource) => resource.namespace === undefined && !isClusterScoped(resource));
}

/** Reads the context of one cluster, and each path once however many apps name it. */
export class ClusterContext {
  readonly missing: MissingApp[] = [];
  private readonly workspace: Workspace;
  private readonly loader: Loader;
  private readonly loaded = new Map<string, Promise<readonly LoadedInput[]>>();

  constructor(workspace: Workspace, loader: Loader) {
    this.workspace = workspace;
    this.loader = loader;
  }

  async listed(entries: readonly ListedPath[], namespace: string | undefined): Promise<LoadedInput[]> {
    const paths = entries.flatMap((entry) => {
      const { found, missing } = matchesOf(entry, this.workspace, { noun: 'context' });
      this.missing.push(...missing);
      return found.map(({ fromRoot }) => ({ path: fromRoot, root: this.workspace.root, place: entry.place }));
    });
    return this.readAll(paths, namespace);
  }

  ofApp({ context, root, place }: PlannedApp, namespace: string | undefined): Promise<LoadedInput[]> {
    return this.readAll(
      context.map((path) => ({ path, root, place })),
      namespace,
    );
  }

  private async readAll(paths: readonly ContextPath[], namespace: string | undefined): Promise<LoadedInput[]> {
    const inputs: (readonly LoadedInput[])[] = [];
    for (const path of paths) {
      const plain = await this.read(path, undefined);
      // Only where a default namespace makes a difference is a path read again for each namespace.
      inputs.push(plain.some(needsNamespace) ? await this.read(path, namespace) : plain);
    }
    return inputs.flat();
  }

  private read({ path, root, place }: ContextPath, namespace: string | undefined): Promise<readonly LoadedInput[]> {
    return remembered(this.loaded, JSON.stringify([root, path, namespace]), async () => {
      const build = await this.workspace.build({ name: path, sources: [{ path }] }, root);
      const external = build.built ? build.inputs.map((input) => ({ ...input, external: true })) : [];
      const read = build.built ? loadInputs(external, namespace, this.loader) : build;
      if (read.built) return read.loaded;
      this.missing.push(unbuilt({ name: path, noun: 'context', place }, read));
      return [];
    });
  }
}
