import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { CHART_FILE } from '../../apps/folder-kinds';
import type { FilePlace } from '../../engine/finding';
import { placeOf } from '../../engine/places';
import { decode } from '../../io/encoding';
import type { Input } from '../../io/input';
import { isFile } from '../../io/paths';
import { ByteBudget } from '../../io/read-bytes';
import { Loader } from '../../manifests/load';
import { Field } from '../../resource/field';
import type { Path } from '../../resource/path';
import type { Resource } from '../../resource/resource';
import { InputError } from '../../support/input-error';
import { sameData } from '../../yaml/node';

/** A file of the user's that a fix may edit. */
export interface SourceFile {
  readonly input: Input;
  /** In the order of the file, each with the line at which it starts. */
  readonly resources: readonly { readonly resource: Resource; readonly line: number }[];
}

function isInChart(path: string): boolean {
  const folder = dirname(path);
  if (['templates', 'crds'].includes(basename(path)) && existsSync(join(folder, CHART_FILE))) return true;
  return folder !== path && isInChart(folder);
}

/** Undefined for a chart's template, a pipe, and all else that is not a file of plain manifests. `path` is absolute. */
export function readSourceFile(name: string, path: string): SourceFile | undefined {
  if (!isFile(path) || isInChart(path)) return undefined;
  try {
    const input: Input = { name, ...decode(name, new ByteBudget().readFile(path)), form: 'file', external: false };
    const { resources } = new Loader().load(input, undefined);
    return {
      input,
      resources: resources.map((resource) => ({ resource, line: placeOf(resource, resource.root.start)?.line ?? 0 })),
    };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return undefined;
  }
}

/** Those that a line may belong to. Several resources can share one. */
function resourcesAt({ resources }: SourceFile, line: number): Resource[] {
  let [low, high] = [0, resources.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((resources[middle]?.line ?? 0) < line) low = middle + 1;
    else high = middle;
  }
  while (resources[high]?.line === line) high++;
  return resources.slice(Math.max(0, low - 1), high).map(({ resource }) => resource);
}

/** A patch can move the items of a list, so any index stands for each of them. */
function fieldsLike(root: Field, path: Path): Field[] {
  return path.reduce(
    (fields: Field[], step) => fields.flatMap((field) => (typeof step === 'string' ? field.at(step) : field.items())),
    [root],
  );
}

/** The field of the file that `judged` comes from, provided that it holds the same value. */
export function findSource(file: SourceFile, judged: Field, { line = 0, column }: FilePlace): Field | undefined {
  const onLine = resourcesAt(file, line)
    .filter(({ type }) => type === judged.resource.type)
    .flatMap((resource) => fieldsLike(Field.of(resource), judged.path))
    .filter((field) => sameData(field.node, judged.node) && placeOf(field.resource, field.offset)?.line === line);
  const [only, another] =
    onLine.length > 1 ? onLine.filter((field) => placeOf(field.resource, field.offset)?.column === column) : onLine;
  return another === undefined ? only : undefined;
}
