const LARGE_INPUT = 1 << 20;

/**
 * Node.js 20 has one optimising compiler, and on a run of a second or two its queue is the bottleneck. With less
 * inlining it gets through the hot functions sooner, and can start on them earlier. An inlined `map` also gives another
 * kind of array than V8's own, which would undo the optimised code of all that reads it.
 */
const FLAGS = '--max-inlined-bytecode-size-cumulative=100 --no-turbo-inline-array-builtins --interrupt-budget=15000';

/** Loading `node:v8` costs more than the flags save on a small input. */
export async function tuneFor(characters: number): Promise<void> {
  if (characters < LARGE_INPUT || !process.version.startsWith('v20.')) return;
  (await import('node:v8')).setFlagsFromString(FLAGS);
}
