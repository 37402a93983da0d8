const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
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
