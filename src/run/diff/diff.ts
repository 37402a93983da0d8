import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { ifInterrupted } from '../../apps/interrupt';
import { mergeReports } from '../../engine/make-report';
import type { DiffReport } from '../../engine/report-data';
import { isInside } from '../../io/boundary';
import { findRevision } from '../../io/git-revision';
import { onPath } from '../../io/read-bytes';
import { isFolder, pathFrom } from '../../project/files';
import { readGit } from '../../project/git';
import { projectFileAt } from '../../project/locate';
import { InputError } from '../../support/input-error';
import { check, type Checked, type CheckRequest } from '../check';
import { BaseTree } from './base-tree';
import { SharedBuilds } from './builds';
import { compareWorkloads } from './changes';
import { compareFindings } from './matching';
import { placeOfOption, TouchedLines } from './touched-lines';

export interface Diff {
  readonly report: DiffReport;
  /** Why the base revision could not be checked, so that everything counts as new. */
  readonly baseError: string | undefined;
}

const NOTHING: Checked = { report: mergeReports([]), runs: [] };

/** The same request, for the base revision. A context or project file that it lacks is taken from the working tree. */
function atBase(request: CheckRequest, cwd: string, tree: BaseTree, builds: SharedBuilds): CheckRequest {
  const isOurs = (path: string): boolean => isInside(tree.top, resolve(cwd, path));
  const fromTop = (path: string): string => pathFrom(tree.top, resolve(cwd, path));
  const projects = request.paths.flatMap((path) => projectFileAt(path, cwd) ?? []);
  for (const path of [...projects, ...request.context].filter(isOurs)) tree.borrow(fromTop(path));
  tree.borrowUntracked([...builds.dependencies(tree.top), ...request.context.filter(isOurs).map(fromTop)]);

  // From outside the repository, relative paths would not reach the copy.
  const baseCwd = isOurs('.') ? tree.inCopy(cwd) : tree.copy;
  mkdirSync(baseCwd, { recursive: true });
  const there = (path: string): string => {
    if (!isOurs(path)) return resolve(cwd, path);
    return isAbsolute(path) || !isOurs('.') ? pathFrom(baseCwd, tree.inCopy(resolve(cwd, path))) : path;
  };
  return {
    ...request,
    cwd: baseCwd,
    paths: request.paths.map(there).filter((path) => existsSync(resolve(baseCwd, path))),
    context: request.context.map(there),
    others: request.others?.map(there),
    // A cluster or app that is asked for may be new.
    clusters: undefined,
    apps: undefined,
    git: { top: tree.copy, remotes: readGit(tree.top)?.remotes ?? [] },
    build: (app, settings) => builds.buildAtBase(app, settings, tree),
  };
}

async function checkBase(request: CheckRequest, tree: BaseTree): Promise<{ base: Checked; baseError?: string }> {
  try {
    return { base: request.paths.length === 0 ? NOTHING : await check(request) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { base: NOTHING, baseError: error.message.replaceAll(tree.copy, () => tree.top) };
  }
}

async function compare(name: string, request: CheckRequest, cwd: string, writing: Promise<BaseTree>): Promise<Diff> {
  const builds = new SharedBuilds();
  const checking = check({ ...request, build: builds.buildNow });
  // The copy may be removed only once nothing writes in it.
  await Promise.allSettled([checking, writing]);
  const [now, tree] = [await checking, await writing];
  const { base, baseError } = await checkBase(atBase(request, cwd, tree, builds), tree);

  const touched = new TouchedLines(tree, builds, cwd);
  const [project] = request.paths.flatMap((path) => projectFileAt(path, cwd) ?? []);
  const workloads = compareWorkloads(base, now, {
    ofSuspect: (suspect) => touched.placeOf(suspect),
    ofOption: (cluster, option) => (project === undefined ? undefined : placeOfOption(project, cwd, cluster, option)),
  });
  const { findings, resolved } = compareFindings(base.report.findings, now.report.findings);
  const { clusters = [], apps = [] } = request;
  const isWanted = ({
    cluster = '',
    app = '',
  }: {
    readonly cluster?: string | undefined;
    readonly app?: string | undefined;
  }): boolean => (clusters.length === 0 || clusters.includes(cluster)) && (apps.length === 0 || apps.includes(app));
  const changes = workloads.changes.filter((change) => change.after !== null || isWanted(change));
  return {
    report: {
      base: name,
      changes,
      findings: [...findings, ...workloads.findings],
      resolved: resolved.filter(isWanted),
      after: now.report,
    },
    baseError,
  };
}

/** Checks a Git revision and the working tree, and tells what changed. */
export async function diff(name: string, request: CheckRequest): Promise<Diff> {
  const cwd = realpathSync.native(request.cwd ?? process.cwd());
  const [first = '.'] = request.paths;
  const real = onPath(first, 'read', () => realpathSync.native(resolve(cwd, first)));
  const revision = await findRevision(name, isFolder(real) ? real : dirname(real));
  const copy = onPath(tmpdir(), 'written', () => realpathSync.native(mkdtempSync(join(tmpdir(), 'krm-propagate-'))));
  const remove = (): void => rmSync(copy, { recursive: true, force: true });
  try {
    return await ifInterrupted(remove, () => compare(name, request, cwd, BaseTree.write(revision, copy)));
  } finally {
    remove();
  }
}
