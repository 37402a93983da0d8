import { type Config, readConfig } from '../config/config';
import { decode } from '../io/encoding';
import { ByteBudget } from '../io/read-bytes';
import { InputError } from '../support/input-error';
import { readDocuments } from '../yaml/document';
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
