import type { Field } from '../resource/field';
import { formatPath, nodeAt, type Path, withNodeAt } from '../resource/path';
import { fromData } from '../yaml/data';
import { hasRepeats } from '../yaml/merge';
import { type Data, isAbsent, mapping, type Node, sequence } from '../yaml/node';

interface Reasoned {
  readonly at: Field;
  /** For `explain`. */
  readonly because: string;
  /** The other object that the value comes from, as `Kind/name`, for the day when it is not supplied. */
  readonly from?: string | undefined;
}

/** Edits only add: a key that a map lacks, or an item at the end of a list. */
export type Edit =
  | (Reasoned & { readonly op: 'set'; readonly value: string })
  | (Reasoned & { readonly op: 'append'; readonly value: Data });

export function canApply({ op, at }: Edit): boolean {
  return at.obstacle === undefined && (op === 'set' || !at.exists || at.node?.kind === 'sequence');
}

function withNewItem(root: Node, { at, value }: Edit): Node {
  const existing = nodeAt(root, at.path);
  const list = existing?.kind === 'sequence' ? existing : undefined;
  return withNodeAt(root, at.path, sequence([...(list?.items ?? []), fromData(value)], list)) ?? root;
}

function withNewKeys(root: Node, path: Path, edits: readonly Edit[]): Node {
  const existing = nodeAt(root, path);
  const map = existing?.kind === 'mapping' ? existing : mapping();
  const keys = [...map.keys, ...edits.map(({ at }) => at.key)];
  const values = [...map.values, ...edits.map(({ value }) => fromData(value))];
  if (hasRepeats(keys) || !(map === existing || isAbsent(existing))) {
    throw new Error(`an edit would overwrite a value in ${formatPath(path)}`);
  }
  return withNodeAt(root, path, mapping(keys, values, map)) ?? root;
}

function isSameMap(left: Field | undefined, right: Field | undefined): boolean {
  if (left === right || left === undefined || right === undefined) return left === right;
  return left.step === right.step && isSameMap(left.parent, right.parent);
}

/** Keys that go into one map go in together, since a copy of the map for each would take quadratic time. */
export function applyEdits(root: Node, edits: readonly Edit[]): Node {
  let [result, first] = [root, 0];
  for (const [index, edit] of edits.entries()) {
    const next = edits[index + 1];
    if (edit.op === 'set' && next?.op === 'set' && isSameMap(edit.at.parent, next.at.parent)) continue;
    result =
      edit.op === 'set'
        ? withNewKeys(result, edit.at.parent?.path ?? [], edits.slice(first, index + 1))
        : withNewItem(result, edit);
    first = index + 1;
  }
  return result;
}
