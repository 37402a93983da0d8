import { type Config, readConfig } from '../hosts/config';
import { decode } from '../hosts/encoding';
import { ByteBudget } from '../hosts/read-bytes';
import { readDocuments } from '../yaml/document';
import { InputError } from '../yaml/errors';
import { isAbsent } from '../yaml/node';
import { Source } from '../yaml/source';
import type { Invocation } from './arguments';

function readConfigFile(path: string): Config {
  const { text } = decode(path, new ByteBudget().readFile(path));
  const [document, another] = readDocuments(new Source(path, text), (each) => each).filter(
    ({ root }) => !isAbsent(root),
  );
  if (document === undefined || another !== undefined) {
    throw new InputError(`${path}: a config file must hold one object`);
  }
  return readConfig(document.root, document.fragment);
}

/** The configs of the command line, weakest first. */
export function configsOf({ flags, options }: Invocation): Config[] {
  return [...(flags.get('config') ?? []).map(readConfigFile), { picks: undefined, options }];
}
