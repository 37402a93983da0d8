import type { UnbuiltApp } from '../apps/app';
import type { FilePlace } from '../engine/finding';
import type { Input } from '../io/input';
import type { LoadedInput, Loader } from '../manifests/load';
import { isClusterScoped } from '../resource/resource';
import { remembered } from '../support/collections';
import { type MissingApp, unbuilt } from './planned-app';
import { attempt, type Workspace } from './workspace';

export interface ContextPath {
  /** From `root`. */
  readonly path: string;
  readonly root: string;
  readonly place: FilePlace | undefined;
}

function needsNamespace({ read }: LoadedInput): boolean {
  return read.some((resource) => resource.namespace === undefined && !isClusterScoped(resource));
}

/** Reads the context of one cluster, and each file once however many apps name it. */
export class ClusterContext {
  private readonly failures = new Map<string, MissingApp>();
  private readonly workspace: Workspace;
  private readonly loader: Loader;
  private readonly loaded = new Map<string, LoadedInput>();

  constructor(workspace: Workspace, loader: Loader) {
    this.workspace = workspace;
    this.loader = loader;
  }

  get missing(): MissingApp[] {
    return [...this.failures.values()];
  }

  /** Only where the default namespace makes a difference is a file read again for each namespace. */
  load(input: Input, namespace: string | undefined): LoadedInput {
    const loadIn = (each: string | undefined): LoadedInput =>
      remembered(this.loaded, JSON.stringify([input.name, each]), () =>
        this.loader.load({ ...input, external: true }, each),
      );
    const plain = loadIn(undefined);
    return needsNamespace(plain) ? loadIn(namespace) : plain;
  }

  async read(paths: readonly ContextPath[], namespace: string | undefined): Promise<LoadedInput[]> {
    const inputs: (readonly LoadedInput[])[] = [];
    for (const { path, root, place } of paths) {
      const build = await this.workspace.build({ name: path, sources: [{ path }], root });
      const result: LoadedInput[] | UnbuiltApp = build.built
        ? attempt(() => build.inputs.map((input) => this.load(input, namespace)))
        : build;
      if (Array.isArray(result)) inputs.push(result);
      else remembered(this.failures, path, () => unbuilt({ name: path, noun: 'context', place }, result));
    }
    return inputs.flat();
  }
}
