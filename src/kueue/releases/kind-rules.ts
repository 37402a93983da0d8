/** What changed in how Kueue reads the workload kinds, in the form of `RULES`. */
export const KIND_RULES = {
  /** A LeaderWorkerSet of more than a million replicas is refused. */
  'lws-replica-limit': ['0.17.7', '0.18.3'],
} as const satisfies Record<string, readonly string[]>;
