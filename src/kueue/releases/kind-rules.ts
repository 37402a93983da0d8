/** What changed in how Kueue reads the workload kinds, in the form of `RULES`. */
export const KIND_RULES = {} as const satisfies Record<string, readonly string[]>;
