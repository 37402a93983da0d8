export const NONE: readonly never[] = [];

/** The value under `key`, which `create` supplies the first time. */
export function remembered<K, V>(
  cache: { get(key: K): V | undefined; has(key: K): boolean; set(key: K, value: V): unknown },
  key: K,
  create: () => V,
): V {
  const known = cache.get(key);
  if (known !== undefined || cache.has(key)) return known as V;
  const value = create();
  cache.set(key, value);
  return value;
}

/** The values that have a key in common with another. */
export function sharingAKey<K, V>(values: readonly V[], keysOf: (value: V) => readonly K[]): Set<V> {
  const pairs = values.flatMap((value) => [...new Set(keysOf(value))].map((key) => ({ key, value })));
  const shared = [...groupBy(pairs, ({ key }) => key).values()].filter(({ length }) => length > 1);
  return new Set(shared.flat().map(({ value }) => value));
}

export function groupBy<K, V>(values: Iterable<V>, keyOf: (value: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const value of values) {
    const key = keyOf(value);
    const group = groups.get(key);
    if (group === undefined) groups.set(key, [value]);
    else group.push(value);
  }
  return groups;
}

/** `values.flatMap`, for code that runs for each resource: V8's own takes ten times as long on short lists. */
export function flatMap<T, V>(values: readonly T[], itemsOf: (value: T, index: number) => readonly V[]): V[] {
  const all: V[] = [];
  for (let index = 0; index < values.length; index++) {
    const items = itemsOf(values[index] as T, index);
    for (let inner = 0; inner < items.length; inner++) all.push(items[inner] as V);
  }
  return all;
}

export function sameItems<T>(left: readonly T[], right: readonly T[]): boolean {
  return left.length === right.length && left.every((item, index) => item === right[index]);
}

/** The lists one after another. Where all but one are empty, as lists of faults nearly always are, it is no copy. */
export function joined<T>(...lists: readonly (readonly T[] | undefined)[]): readonly T[] {
  let all: readonly T[] = NONE;
  for (let index = 0; index < lists.length; index++) {
    const list = lists[index];
    if (list !== undefined && list.length > 0) all = all.length === 0 ? list : all.concat(list);
  }
  return all;
}
