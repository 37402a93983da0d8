import { InputError } from '../support/input-error';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Signals arrive between turns of the event loop, and the first turn may be past that point already. */
function afterSignals(): Promise<void> {
  return new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
}

/** Runs `work`, which a signal ends only where it asks, so that it can tidy up. The signal then takes its course. */
export async function holdInterrupts(work: (stopIfInterrupted: () => Promise<void>) => Promise<void>): Promise<void> {
  let received: NodeJS.Signals | undefined;
  const hold = (signal: NodeJS.Signals): void => {
    received = signal;
  };
  for (const signal of SIGNALS) process.on(signal, hold);
  try {
    await work(async () => {
      await afterSignals();
      if (received !== undefined) throw new InputError(`interrupted by ${received}: nothing was written`);
    });
  } finally {
    for (const signal of SIGNALS) process.off(signal, hold);
    if (received !== undefined) process.kill(process.pid, received);
  }
}

const pending = new Set<() => void>();

function interrupted(signal: NodeJS.Signals): void {
  for (const cleanUp of [...pending].reverse()) cleanUp();
  pending.clear();
  for (const each of SIGNALS) process.off(each, interrupted);
  process.kill(process.pid, signal);
}

/** Runs `work`. If a signal ends the process meanwhile, `cleanUp` runs first. */
export async function ifInterrupted<T>(cleanUp: () => void, work: () => Promise<T>): Promise<T> {
  if (pending.size === 0) for (const signal of SIGNALS) process.on(signal, interrupted);
  pending.add(cleanUp);
  try {
    return await work();
  } finally {
    pending.delete(cleanUp);
    if (pending.size === 0) for (const signal of SIGNALS) process.off(signal, interrupted);
  }
}
