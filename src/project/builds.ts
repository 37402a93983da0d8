import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { App, Build, BuildSettings } from '../apps/app';
import { CHART_FILE } from '../apps/folder-kinds';
import { remembered } from '../support/collections';
import { isFile } from './files';

export type Builder = (app: App, settings: BuildSettings) => Promise<Build>;

/** Hears how many builds are done, and how many have been asked for so far. */
export type ProgressListener = (done: number, total: number) => void;

/** An app's name and namespace reach its objects only through a chart's release, or through a variable. */
function identityOf(app: App, settings: BuildSettings): string {
  const isPersonal =
    JSON.stringify(app.sources).includes('$') ||
    app.sources.some(({ path }) => isFile(join(settings.root, path, CHART_FILE)));
  return JSON.stringify([isPersonal ? app : app.sources, settings]);
}

/** Builds as many apps at once as there are cores, and a source that several apps share once. */
export function sharedBuilder(build: Builder, onProgress?: ProgressListener): Builder {
  const limit = pLimit(availableParallelism());
  const builds = new Map<string, Promise<Build>>();
  let done = 0;
  return (app, settings) =>
    remembered(builds, identityOf(app, settings), () =>
      limit(async () => {
        onProgress?.(done, builds.size);
        const result = await build(app, settings);
        done++;
        onProgress?.(done, builds.size);
        return result;
      }),
    );
}
