/** Below this many characters, a KRM function is over before the flags have paid for loading `node:v8`. */
export const LARGE_INPUT = 1 << 20;

/**
 * Node.js 20 has one optimising compiler, and on a run of a second or two its queue is the bottleneck. With less
 * inlining it gets through the hot functions sooner. An inlined `map` also gives another
 * kind of array than V8's own, which would undo the optimised code of all that reads it.
 */
const FLAGS = '--max-inlined-bytecode-size-cumulative=100 --no-turbo-inline-array-builtins';

export async function tuneV8(): Promise<void> {
  if (process.version.startsWith('v20.')) (await import('node:v8')).setFlagsFromString(FLAGS);
}
