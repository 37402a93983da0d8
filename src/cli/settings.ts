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
  const [repeated] = document.fragment.tree.repeatedKeys;
  if (repeated !== undefined) {
    const [first, second] = [repeated.first, repeated.second].map((offset) => document.fragment.place(offset));
    throw new InputError(`${second}: "${repeated.key}" is given twice, first at ${first}`);
  }
  return readConfig(document.root, document.fragment);
}

/** The configs of the command line, weakest first. */
export function configsOf({ flags, options }: Invocation): Config[] {
  return [...(flags.get('config') ?? []).map(readConfigFile), { picks: undefined, options }];
}
