import { entriesOf, MERGE_KEY, type Node, type Pairs } from './node';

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

/** The data of a mapping: written keys win over merged ones, and the last of a repeated key wins. */
export function resolvePairs(written: Pairs): Pairs {
  const entries = entriesOf(written);
  const resolved = new Map<string, Node>();
  for (const [key, value] of entries) {
    if (key === MERGE_KEY) for (const [mergedKey, entry] of mergedEntries(value)) resolved.set(mergedKey, entry);
  }
  for (const [key, value] of entries) if (key !== MERGE_KEY) resolved.set(key, value);
  return { keys: [...resolved.keys()], values: [...resolved.values()] };
}
