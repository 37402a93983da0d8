import { collectInputs, type Request } from '../apps/files';
import type { Selection } from '../config/config';
import { STDIN, STDIN_NAME } from '../io/stdin';
import { loadManifests, type LoadedManifests } from '../run/run';
import { InputError } from '../support/input-error';
import type { Invocation } from './arguments';
import { isTerminal } from './output';

export function requestOf({ flags, command }: Invocation, paths: readonly string[]): Request {
  if (paths.length === 0 && isTerminal(0)) {
    throw new InputError(`name a file or folder, as in "krm-propagate ${command} .", or pipe manifests in`);
  }
  const [context = [], others = []] = [flags.get('context'), flags.get('config')];
  return { paths: paths.length === 0 ? [STDIN] : paths, context, others, inPlace: flags.has('write') };
}

export function read(request: Request, { options }: Selection): LoadedManifests {
  const where = request.paths.map((path) => (path === STDIN ? STDIN_NAME : path)).join(', ');
  return loadManifests(collectInputs(request), options.namespace, where);
}
