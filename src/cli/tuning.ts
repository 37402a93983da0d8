/** Below this many characters, a KRM function is over before the flags have paid for loading `node:v8`. */
export const LARGE_INPUT = 1 << 17;

/**
 * Node.js 20 and 22 have one optimising compiler, and on a run of a second or two its queue is the bottleneck. With
 * less inlining it gets through the hot functions sooner. An inlined `map` also gives another kind of array than V8's
 * own, which would undo the optimised code of all that reads it.
 */
const LESS_INLINING =
  '--max-inlined-bytecode-size-cumulative=100 --no-turbo-inline-array-builtins --no-turbo-loop-peeling';
/** V8 would learn from the trees that are kept to put all trees in old space, and those that are read back are not. */
const NO_PRETENURING = '--no-allocation-site-pretenuring';

export async function tuneV8(): Promise<void> {
  const [major] = process.versions.node.split('.');
  if (major !== '20' && major !== '22') return;
  const { setFlagsFromString } = await import('node:v8');
  setFlagsFromString(`${LESS_INLINING} ${NO_PRETENURING}`);
}
