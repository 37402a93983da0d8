import type { Field } from '../resource/field';
import { formatPath, nodeAt, withNodeAt } from '../resource/path';
import { fromData } from '../yaml/data';
import { type Data, type Node, scalar, sequence } from '../yaml/node';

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

export function applyEdit(root: Node, edit: Edit): Node {
  const { path } = edit.at;
  const existing = nodeAt(root, path);
  if (edit.op === 'set' && existing !== undefined) throw new Error(`an edit would overwrite ${formatPath(path)}`);
  const list = existing?.kind === 'sequence' ? existing : undefined;
  const value = edit.op === 'set' ? scalar(edit.value) : sequence([...(list?.items ?? []), fromData(edit.value)], list);
  return withNodeAt(root, path, value) ?? root;
}
