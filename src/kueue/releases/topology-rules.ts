/** What changed in how Kueue places pods on a topology, in the form of `RULES`. */
export const TOPOLOGY_RULES = {} as const satisfies Record<string, readonly string[]>;
