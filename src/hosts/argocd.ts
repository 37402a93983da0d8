import { realpathSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { splitList } from '../engine/annotations';
import type { Options } from '../engine/options';
import { InputError } from '../yaml/errors';
import { confinedTo } from './boundary';
import type { Request } from './files';
import { fromText, type GivenOption, readOptions } from './options';

const PARAMETERS = 'ARGOCD_APP_PARAMETERS';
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
  if (!Array.isArray(parsed) || !parsed.every(isParameter))
    throw new InputError(`${PARAMETERS}: expected a list of parameters`);
  return parsed;
}

function asOption({ name, string, array, map }: Parameter): GivenOption {
  const list = array?.length === 0 ? undefined : array;
  return { name, value: list ?? map ?? fromText(name, string ?? ''), place: "the Application's plugin parameters" };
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
  const context = parameters
    .filter(({ name }) => name === CONTEXT_PARAMETER)
    .flatMap(({ array, string }) => array ?? splitList(string))
    .filter((path) => path !== '')
    .map((path) => (path === '-' ? './-' : path));
  return {
    options: readOptions([destination, ...parameters.filter(({ name }) => name !== CONTEXT_PARAMETER).map(asOption)]),
    request: { paths: ['.'], context, boundary: confinedTo(repositoryRoot(env['ARGOCD_APP_SOURCE_PATH'] ?? '.')) },
  };
}
