import { dirname } from 'node:path';
import type { App, Build, UnbuiltApp } from '../apps/app';
import { type LoadedInput, Loader } from '../manifests/load';
import { InputError } from '../support/input-error';
import type { Input } from '../io/input';
import type { Builder } from './builds';
import type { GitCheckout } from './git';
import type { Project } from './project';

/** Where a project lies, and how its apps are built. All paths are absolute. */
export interface Workspace {
  /** The project file's. */
  readonly folder: string;
  /** The top of the Git checkout, or else `folder`. Nothing outside it is read. */
  readonly root: string;
  /** Where file names start. */
  readonly cwd: string;
  readonly remotes: readonly string[];
  /** `root` is the one that the app's paths start at. */
  readonly build: (app: App, root: string) => Promise<Build>;
}

export function workspaceOf(
  { file, kustomize }: Pick<Project, 'file' | 'kustomize'>,
  { cwd, git, build }: { readonly cwd: string; readonly git: GitCheckout | undefined; readonly build: Builder },
): Workspace {
  const folder = dirname(file);
  return {
    folder,
    root: git?.top ?? folder,
    cwd,
    remotes: git?.remotes ?? [],
    build: ({ name, sources, namespace, releaseName, variables }, root) =>
      build(
        { name, sources, namespace, releaseName, variables },
        { root, namesFrom: cwd, others: [file], ...kustomize },
      ),
  };
}

/** Text that does not parse is a fault of its app alone. */
export function loadInputs(
  inputs: readonly Input[],
  namespace: string | undefined,
  loader = new Loader(),
): { readonly built: true; readonly loaded: readonly LoadedInput[] } | UnbuiltApp {
  try {
    return { built: true, loaded: inputs.map((input) => loader.load(input, namespace)) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { built: false, cause: 'failed', message: error.message, remedy: undefined, place: undefined };
  }
}
