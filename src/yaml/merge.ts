import { entriesOf, type Mapping, MERGE_KEY, type Node, sameData } from './node';
import type { RepeatedKey } from './tree';

/** Up to this many keys, a scan finds a repeat faster than a set does. */
const SMALL_MAPPING = 16;

/** The mappings that the value of a `<<` names, in order of precedence. */
export function mergeSources(value: Node): readonly Node[] {
  return value.kind === 'sequence' ? value.items : [value];
}

/** The entries that the value of a `<<` supplies. */
export function mergedEntries(value: Node): Map<string, Node> {
  const merged = new Map<string, Node>();
  for (const source of mergeSources(value)) {
    if (source.kind !== 'mapping') continue;
    for (const [key, entry] of entriesOf(source)) if (!merged.has(key)) merged.set(key, entry);
  }
  return merged;
}

export function hasRepeats(keys: readonly string[]): boolean {
  if (keys.length > SMALL_MAPPING) return new Set(keys).size < keys.length;
  for (let index = 1; index < keys.length; index++) {
    for (let earlier = 0; earlier < index; earlier++) if (keys[earlier] === keys[index]) return true;
  }
  return false;
}

/**
 * The data of a mapping as it was written. As in kubectl, the last to give a key wins, be it a `<<`. Each key that is
 * given again, other than one that overrides a `<<` before it, is added to `repeatedKeys`.
 */
export function resolveMapping(node: Mapping, repeatedKeys: RepeatedKey[]): Mapping {
  const { keys, values } = node;
  if (!hasRepeats(keys) && !keys.includes(MERGE_KEY)) return node;
  const given = new Map<string, { mark: number; value: Node; byMerge: boolean }>();
  const mergedKeys: string[] = [];
  for (const [writtenKey, written] of entriesOf(node)) {
    const [mark, byMerge] = [written.mark, writtenKey === MERGE_KEY];
    for (const [key, value] of byMerge ? mergedEntries(written) : [[writtenKey, written] as const]) {
      const earlier = given.get(key);
      if (earlier !== undefined && (byMerge || !earlier.byMerge)) {
        repeatedKeys.push({
          key,
          first: earlier.mark,
          second: mark,
          sameValue: sameData(earlier.value, value),
          byMerge,
        });
      }
      if (byMerge) mergedKeys.push(key);
      given.set(key, { mark, value, byMerge });
    }
  }
  const order = [...new Set([...mergedKeys, ...given.keys()])];
  return {
    ...node,
    keys: order,
    values: order.flatMap((key) => given.get(key)?.value ?? []),
    written: { keys, values },
  };
}
