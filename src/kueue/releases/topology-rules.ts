/** What changed in how Kueue places pods on a topology, in the form of `RULES`. */
export const TOPOLOGY_RULES = {
  /** Pod sets and their slices are counted, ordered and dealt out as they are now, with node affinity minded. */
  'topology-placement': ['0.14.5'],
  /** So is a group: its leader goes to a domain that leaves the workers enough room. */
  'topology-leader-placement': ['0.18.5', '0.19.1'],
  /** A pod takes from a node what it requests. Before, what it was charged, after exclusions and transformations. */
  'topology-pod-requests': ['0.15.4', '0.16.1'],
} as const satisfies Record<string, readonly string[]>;
