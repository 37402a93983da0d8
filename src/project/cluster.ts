import type { Build } from '../apps/app';
import type { Finding } from '../engine/finding';
import type { Options } from '../engine/options';
import type { Input } from '../io/input';
import { type LoadedInput, Loader } from '../manifests/load';
import { applicationsOf } from './argocd/discovery';
import { ClusterContext } from './context';
import { listedApps } from './listed-apps';
import { joinLists, type MissingApp, type PlannedApp, unbuilt, uniqueNames } from './planned-app';
import type { ProjectCluster } from './project';
import { loadInputs, type Workspace } from './workspace';

export interface LoadedApp {
  readonly name: string;
  readonly inputs: readonly LoadedInput[];
  /** What building it found. */
  readonly findings: readonly Finding[];
  /** All that hold for it, from the project's to the flags. */
  readonly options: Options;
  readonly rendered: boolean;
  /** Of two resources of one identity the last is applied. */
  readonly lastWins: boolean;
  /** What its plugin parameters name as context. */
  readonly context: readonly LoadedInput[];
}

export interface LoadedCluster {
  readonly name: string;
  readonly options: Options;
  readonly apps: readonly LoadedApp[];
  readonly context: readonly LoadedInput[];
  readonly missing: readonly MissingApp[];
}

/** What the command line adds to every cluster. */
export interface Overrides {
  readonly options: Options;
  readonly context: readonly Input[];
  readonly rendered: boolean;
}

/** An app's transformer or plugin says which functions edit it. Its workloads get verdicts all the same. */
function withVerdicts(options: Options): Options {
  const { functions } = options;
  return functions === undefined ? options : { ...options, functions: [...functions, 'validate-admission'] };
}

function optionsOf(app: PlannedApp, build: Build, cluster: ProjectCluster, overrides: Overrides): Options {
  return {
    ...cluster.options,
    ...(app.namespace !== undefined && { namespace: app.namespace }),
    ...withVerdicts((build.built && build.ownOptions) || {}),
    ...(app.isApplication ? withVerdicts(app.options) : app.options),
    ...overrides.options,
  };
}

/** Builds a cluster's apps and its context. One that fails is listed as missing, and the others are read. */
export async function loadCluster(
  cluster: ProjectCluster,
  workspace: Workspace,
  overrides: Overrides,
): Promise<LoadedCluster> {
  const unique = uniqueNames();
  const listed = joinLists(cluster.apps.map((entry) => listedApps(entry, workspace)));
  const { apps: planned, missing: unplanned } = joinLists([
    { ...listed, apps: listed.apps.map((app) => ({ ...app, name: unique(app.name) })) },
    ...(cluster.argocd === undefined ? [] : [await applicationsOf(cluster.argocd, workspace, unique)]),
  ]);
  const builds = await Promise.all(planned.map(async (app) => ({ app, build: await workspace.build(app, app.root) })));

  const loader = new Loader();
  const context = new ClusterContext(workspace, loader);
  const apps: LoadedApp[] = [];
  const missing = [...unplanned];
  for (const { app, build } of builds) {
    const options = optionsOf(app, build, cluster, overrides);
    const read = build.built ? loadInputs(build.inputs, options.namespace, loader) : build;
    if (!read.built) missing.push({ ...unbuilt(app, read), options });
    if (!read.built || !build.built) continue;
    apps.push({
      name: app.name,
      inputs: read.loaded,
      findings: build.findings,
      options,
      rendered: overrides.rendered || (app.rendered ?? build.ownOptions !== undefined),
      lastWins: app.isApplication,
      context: await context.ofApp(app, options.namespace),
    });
  }
  const options = { ...cluster.options, ...overrides.options };
  const shared = [
    ...(await context.listed(cluster.context, options.namespace)),
    ...overrides.context.map((input) => loader.load(input, options.namespace)),
  ];
  return { name: cluster.name, options, apps, context: shared, missing: [...missing, ...context.missing] };
}
