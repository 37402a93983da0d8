import type * as V8 from 'node:v8';

/** How large the heap may grow. Loading `node:v8` takes milliseconds, so it is not imported at the start. */
export function heapBytes(): number {
  return (require('node:v8') as typeof V8).getHeapStatistics().heap_size_limit;
}
