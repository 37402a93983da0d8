import { setFlagsFromString } from 'node:v8';

/** V8's defaults suit a server. These runs take a second or two at most, and compiling is much of that. */

const SHORT_INPUT = 1 << 16;
const LARGE_INPUT = 1 << 20;

/** On less than a large input the optimising compiler costs more than its code saves, and the exit waits for it. */
const NO_OPTIMISER = '--no-opt';
/** On a short one, so do the baseline compiler and waking other threads to collect garbage. */
const INTERPRETER_ONLY = `${NO_OPTIMISER} --no-sparkplug --no-parallel-scavenge`;

/**
 * Node.js 20 and 22 have one optimising compiler, and its queue is the bottleneck. With less inlining it gets through
 * the hot functions sooner. An inlined `map` also gives another kind of array than V8's own, which would undo the
 * optimised code of all that reads it.
 */
const LESS_INLINING =
  '--max-inlined-bytecode-size-cumulative=100 --no-turbo-inline-array-builtins --no-turbo-loop-peeling';
/** V8 would learn from the trees that are kept to put all trees in old space, and those that are read back are not. */
const NO_PRETENURING = '--no-allocation-site-pretenuring';
const FOR_LONG_RUNS = `${LESS_INLINING} ${NO_PRETENURING}`;

const [MAJOR] = process.versions.node.split('.');
/** Only Node.js 20 has this one. It pays with a spare core, which a command's builds do not leave. */
const EARLY_START = MAJOR === '20' ? '--interrupt-budget=15000' : '';

function setFlags(flags: string): void {
  if (MAJOR === '20' || MAJOR === '22') setFlagsFromString(flags);
}

export function tuneForCommand(): void {
  setFlags(FOR_LONG_RUNS);
}

export function tuneForFunction(inputLength: number): void {
  if (inputLength >= LARGE_INPUT) setFlags(`${FOR_LONG_RUNS} ${EARLY_START}`);
  else setFlags(inputLength < SHORT_INPUT ? INTERPRETER_ONLY : NO_OPTIMISER);
}
