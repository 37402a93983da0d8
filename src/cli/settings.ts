import { type Config, readConfigText } from '../config/config';
import { decode } from '../io/encoding';
import { ByteBudget } from '../io/read-bytes';
import type { Invocation } from './arguments';

function readConfigFile(path: string): Config {
  return readConfigText(path, decode(path, new ByteBudget().readFile(path)).text);
}

/** The configs of the command line, weakest first. */
export function configsOf({ flags, options }: Invocation): Config[] {
  return [...(flags.get('config') ?? []).map(readConfigFile), { picks: undefined, options }];
}
