import { childrenOf, keyOffset, type Node } from '../yaml/node';

/** One step from an object down to a field of it. */
export interface FieldStep {
  /** A map's key, or a list's index. */
  readonly key: string | number;
  readonly value: Node;
}

/** Where a child's entry begins: at its key, or in a list at the item itself. */
export function entryOffset(parent: Node, index: number): number {
  const child = childrenOf(parent)[index];
  return keyOffset(parent, child) ?? child?.start ?? -1;
}

/** The way to the field at an offset, as `Field.offset` gives it. An item and its first key begin at one offset. */
export function pathAt(object: Node, offset: number): FieldStep[] {
  return offset <= object.start ? [] : stepsTo(object, offset);
}

function stepsTo(node: Node, offset: number): FieldStep[] {
  const children = childrenOf(node);
  const index = children.findLastIndex((_, at) => entryOffset(node, at) <= offset);
  const value = children[index];
  if (value === undefined) return [];
  const step = { key: node.kind === 'mapping' ? (node.keys[index] ?? '') : index, value };
  return [step, ...(entryOffset(node, index) === offset ? [] : stepsTo(value, offset))];
}
