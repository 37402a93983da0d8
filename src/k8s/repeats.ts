/** Those whose key an earlier one has. */
export function repeats<T>(values: readonly T[], keyOf: (value: T) => string | undefined): T[] {
  const seen = new Set<string>();
  return values.filter((value) => {
    const key = keyOf(value);
    return key !== undefined && seen.size === seen.add(key).size;
  });
}
