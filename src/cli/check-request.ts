import { projectFileAt } from '../project/locate';
import type { CheckRequest } from '../run/request';
import type { Invocation } from './arguments';
import { requestOf } from './inputs';
import { isTerminal } from './output';
import { progressLine } from './progress';
import { configsOf } from './settings';

/** With no path, and no pipe to read, the project in the current folder is meant. */
export function checkRequest(invocation: Invocation, given: readonly string[]): CheckRequest {
  const { flags } = invocation;
  const meansHere = given.length === 0 && isTerminal(0) && projectFileAt('.', process.cwd()) !== undefined;
  const { paths, context, others } = requestOf(invocation, meansHere ? ['.'] : given);
  return {
    paths,
    context,
    others,
    configs: configsOf(invocation),
    rendered: flags.has('rendered'),
    clusters: flags.get('cluster'),
    apps: flags.get('app'),
    onProgress: progressLine(),
  };
}
