/** A value that is made when it is first asked for, so that a run that never asks starts sooner. */
export function once<T>(create: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= create());
}
