import { join, relative } from 'node:path';
import { confinedTo } from '../io/boundary';
import { InputError } from '../support/input-error';
import type { App, Build, BuildSettings } from './app';
import { collectInputs } from './files';

/** Builds one app. What is wrong with the app is a result, never an exception. */
export function buildApp(app: App, { root, namesFrom = root, others }: BuildSettings): Promise<Build> {
  try {
    const paths = app.sources.map(({ path }) => join(root, path));
    const inputs = collectInputs({ paths, context: [], others: others ?? [], boundary: confinedTo(root) }).map(
      (input) => ({
        ...input,
        name: relative(namesFrom, input.name),
      }),
    );
    return Promise.resolve({ built: true, inputs, findings: [], ownOptions: undefined, dependsOn: undefined });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return Promise.resolve({
      built: false,
      cause: 'failed',
      message: error.message,
      remedy: undefined,
      place: undefined,
    });
  }
}
