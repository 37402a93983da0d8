import type { Field } from '../k8s/field';
import { groupBy } from '../k8s/memo';
import { nodeAt, type Path, type Step, withNodeAt } from '../k8s/path';
import type { Resource } from '../k8s/resource';
import { fromData } from '../yaml/data';
import { childrenOf, get, isAbsent, type Node, sameData, scalar, sequence, textOf } from '../yaml/node';
import { WRITTEN } from './annotations';
import type { Edit } from './edit';
import { FUNCTION_NAMES, type Options } from './options';
import { writeBackFile } from './places';
import { formatRecord, isRecordedValue, recordedValue, type Write, type WrittenRecord } from './record';

/** Takes back and records our own writes, so that rendering in place gives what rendering the source would. */

const RECORD_PATH = ['metadata', 'annotations', WRITTEN];
const NAMING_KEYS = ['name', 'groupName', 'manager'];

/** A resource that has a record was rendered in place before, and its values are ours under any host. */
export function isTracked(resource: Resource, { track }: Options, inPlace: boolean): boolean {
  return track ?? (inPlace || resource.annotation(WRITTEN) !== undefined || writeBackFile(resource) !== undefined);
}

function stableStep({ step, node, parent }: Field): Step {
  if (typeof step !== 'number' || parent?.node?.kind !== 'sequence') return step ?? '';
  const siblings = parent.node.items;
  for (const key of NAMING_KEYS) {
    const value = textOf(get(node, key));
    if (value !== undefined && siblings.findIndex((item) => textOf(get(item, key)) === value) === step)
      return { key, value };
  }
  return step;
}

/** Names list items by their names where they have them, so that the path survives reordering. */
function stablePath(field: Field): Step[] {
  const path: Step[] = [];
  for (let at = field; at.parent !== undefined; at = at.parent) path.push(stableStep(at));
  return path.reverse();
}

function sameStep(left: Step, right: Step | undefined): boolean {
  if (typeof left !== 'object' || typeof right !== 'object') return left === right;
  return left.key === right.key && left.value === right.value;
}

function isWithin(path: Path, outer: Path): boolean {
  return outer.length <= path.length && outer.every((step, index) => sameStep(step, path[index]));
}

function isHollow(node: Node | undefined, step: Step | undefined): boolean {
  return node !== undefined && node.kind !== 'scalar' && childrenOf(node).length <= (typeof step === 'object' ? 1 : 0);
}

/** Removes the containers around `path` that we made and that are empty now. */
function pruned(root: Node, path: Path, { made, nulls }: WrittenRecord): Node {
  let result = root;
  for (let at = path; isHollow(nodeAt(result, at), at.at(-1)); at = at.slice(0, -1)) {
    const holds = (outer: Path): boolean => isWithin(at, outer);
    if (nulls.some((outer) => outer.length === at.length && holds(outer)))
      return withNodeAt(result, at, scalar('', 'null')) ?? root;
    if (!made.some(holds) && !nulls.some(holds)) break;
    result = withNodeAt(result, at, undefined) ?? root;
  }
  return result;
}

/** A value that differs from the recorded one has been edited, and is the user's. */
function withoutWrite(root: Node, write: Write): Node {
  let result = root;
  for (const [key, recorded] of Object.entries(write.keys ?? {})) {
    const value = textOf(nodeAt(result, [...write.in, key]));
    if (value !== undefined && isRecordedValue(recorded, value))
      result = withNodeAt(result, [...write.in, key], undefined) ?? root;
  }
  for (const item of (write.items ?? []).map(fromData)) {
    const list = nodeAt(result, write.in);
    if (list?.kind !== 'sequence') break;
    const index = list.items.findLastIndex((each) => sameData(each, item));
    if (index >= 0) result = withNodeAt(result, write.in, sequence(list.items.toSpliced(index, 1), list)) ?? root;
  }
  return result;
}

export interface Tracked {
  readonly root: Node;
  readonly record: WrittenRecord;
}

export function takeBack({ root, record }: Tracked, isStale: (write: Write) => boolean): Tracked {
  const stale = record.writes.filter(isStale);
  let result = root;
  for (const write of stale) {
    const without = withoutWrite(result, write);
    if (without !== result) result = pruned(without, write.in, record);
  }
  const writes = record.writes.filter((write) => !stale.includes(write));
  const inUse = (path: Path): boolean => writes.some((write) => isWithin(write.in, path));
  return { root: result, record: { writes, made: record.made.filter(inUse), nulls: record.nulls.filter(inUse) } };
}

function containerOf({ op, at }: Edit): Field {
  return op === 'set' ? (at.parent ?? at) : at;
}

function sorted(paths: readonly Path[]): Path[] {
  if (paths.length < 2) return [...paths];
  const byText = new Map(paths.map((path) => [JSON.stringify(path), path]));
  return [...byText.keys()].sort().flatMap((text) => [byText.get(text) ?? []]);
}

export function withEdits(record: WrittenRecord, by: string, edits: readonly Edit[]): WrittenRecord {
  const [writes, made, nulls] = [[...record.writes], [...record.made], [...record.nulls]];
  for (const group of groupBy(edits, (edit) => `${edit.from} ${containerOf(edit).pathText}`).values()) {
    const [first] = group;
    if (first === undefined) continue;
    let outermost = containerOf(first);
    const path = stablePath(outermost);
    const keys = group.flatMap((edit) =>
      edit.op === 'set' ? [[edit.at.key, recordedValue(edit.value)] as const] : [],
    );
    const content =
      first.op === 'set'
        ? { keys: Object.fromEntries(keys.sort(([left], [right]) => (left < right ? -1 : 1))) }
        : { items: group.map((edit) => edit.value) };
    writes.push({ by, from: first.from, in: path, ...content });
    if (outermost.exists || [...made, ...nulls].some((outer) => isWithin(path, outer))) continue;
    while (outermost.parent !== undefined && !outermost.parent.exists) outermost = outermost.parent;
    // The record itself keeps the annotations in being.
    if (outermost.pathText !== 'metadata.annotations')
      (outermost.node === undefined ? made : nulls).push(stablePath(outermost));
  }
  const order = (write: Write): number => FUNCTION_NAMES.findIndex((name) => name === write.by);
  return { writes: writes.sort((left, right) => order(left) - order(right)), made: sorted(made), nulls: sorted(nulls) };
}

/** Writes the annotation, or removes it if there is nothing to record. */
export function withRecord({ root, record }: Tracked): Node {
  const existing = nodeAt(root, RECORD_PATH);
  const annotationsPath = RECORD_PATH.slice(0, -1);
  if (record.writes.length === 0) {
    if (existing === undefined) return root;
    const without = withNodeAt(root, RECORD_PATH, undefined) ?? root;
    return isHollow(nodeAt(without, annotationsPath), undefined)
      ? (withNodeAt(without, annotationsPath, undefined) ?? root)
      : without;
  }
  const writable = [1, 2]
    .map((depth) => nodeAt(root, RECORD_PATH.slice(0, depth)))
    .every((node) => isAbsent(node) || node?.kind === 'mapping');
  const text = formatRecord(record);
  return !writable || textOf(existing) === text ? root : (withNodeAt(root, RECORD_PATH, scalar(text)) ?? root);
}
