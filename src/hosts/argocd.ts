import { realpathSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import type { Request } from '../apps/files';
import { fromText, type GivenOption, readOptions } from '../config/parse-options';
import { splitList } from '../engine/annotations';
import type { Options } from '../engine/options';
import { confinedTo } from '../io/boundary';
import { STDIN } from '../io/stdin';
import { InputError } from '../support/input-error';

const PARAMETERS = 'ARGOCD_APP_PARAMETERS';
const PLACE = "the Application's plugin parameters";
export const CONTEXT_PARAMETER = 'context';

interface Parameter {
  readonly name: string;
  readonly string?: string;
  readonly array?: readonly string[];
  readonly map?: object;
}

function isParameter(value: unknown): value is Parameter {
  if (typeof value !== 'object' || value === null || !('name' in value) || typeof value.name !== 'string') return false;
  const isText = (text: unknown): boolean => typeof text === 'string';
  return (
    (!('string' in value) || isText(value.string)) &&
    (!('array' in value) || (Array.isArray(value.array) && value.array.every(isText)))
  );
}

/** The JSON is read, not the `PARAM_` variables, whose names mangle label keys. */
function readParameters(text: string | undefined): Parameter[] {
  let parsed: unknown;
  try {
    parsed =
      JSON.parse(text === undefined || text === '' ? 'null' : text, (_, value: unknown) => value ?? undefined) ?? [];
  } catch {
    throw new InputError(`${PARAMETERS}: this is not JSON`);
  }
  if (!Array.isArray(parsed) || !parsed.every(isParameter)) {
    throw new InputError(`${PARAMETERS}: expected a list of parameters`);
  }
  return parsed;
}

/** An empty list, as the UI leaves behind, means the default. */
function listOf({ array = [] }: Parameter): string[] | undefined {
  const list = array.filter((item) => item !== '');
  return list.length === 0 ? undefined : list;
}

function asOption(parameter: Parameter): GivenOption {
  const { name, string = '', map } = parameter;
  return { name, value: listOf(parameter) ?? map ?? fromText(name, string), place: PLACE };
}

function contextPaths(parameter: Parameter): string[] {
  if (parameter.map !== undefined) {
    throw new InputError(`${PLACE}: ${CONTEXT_PARAMETER} takes a list of paths, not a map`);
  }
  // Normalised, or `link/..` would be one folder when it is checked and another when a name is joined to it.
  return (listOf(parameter) ?? splitList(parameter.string))
    .map((path) => posix.normalize(path))
    .map((path) => (path === STDIN ? `./${path}` : path));
}

/** Argo CD starts the plugin in the app's folder of a copy of the repository. */
function repositoryRoot(sourcePath: string): string {
  const steps = posix
    .normalize(sourcePath)
    .split('/')
    .filter((step) => step !== '' && step !== '.');
  const here = realpathSync.native('.');
  const root = resolve(here, ...steps.map(() => '..'));
  // If the two do not match, where the repository ends is not known, and only the app's folder is safe.
  return resolve(root, ...steps) === here ? root : here;
}

export function readArgoEnvironment(env: NodeJS.ProcessEnv): { readonly options: Options; readonly request: Request } {
  const parameters = readParameters(env[PARAMETERS]);
  const destination = {
    name: 'namespace',
    value: fromText('namespace', env['ARGOCD_APP_NAMESPACE'] ?? ''),
    place: 'ARGOCD_APP_NAMESPACE',
  };
  const context = parameters.filter(({ name }) => name === CONTEXT_PARAMETER).flatMap(contextPaths);
  return {
    options: readOptions([destination, ...parameters.filter(({ name }) => name !== CONTEXT_PARAMETER).map(asOption)]),
    request: { paths: ['.'], context, boundary: confinedTo(repositoryRoot(env['ARGOCD_APP_SOURCE_PATH'] ?? '.')) },
  };
}
