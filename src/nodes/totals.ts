export function total<T>(items: Iterable<T>, amountOf: (item: T) => number): number {
  let sum = 0;
  for (const item of items) sum += amountOf(item);
  return sum;
}

/** Of like nodes or like pods, each entry standing for `count` of them. */
export function countOf(entries: readonly { readonly count: number }[]): number {
  return total(entries, ({ count }) => count);
}
