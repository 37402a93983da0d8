/** A value that is made when it is first asked for, so that a run that never asks starts sooner. */
export function lazily<T>(create: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= create());
}
