const LARGE_INPUT = 1 << 20;

/**
 * Node.js 20 has one optimising compiler, and on a run of a second or two its queue is the bottleneck. With less
 * inlining it gets through the hot functions sooner. Loading `node:v8` costs more than that saves on a small input.
 */
export async function tuneFor(characters: number): Promise<void> {
  if (characters < LARGE_INPUT || !process.version.startsWith('v20.')) return;
  (await import('node:v8')).setFlagsFromString('--max-inlined-bytecode-size-cumulative=100');
}
