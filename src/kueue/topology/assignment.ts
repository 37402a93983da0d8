import type { PodSetAssignment } from '../scheduler/assignment';
import type { Placed } from './placer';
import type { Domain, TopologyTree } from './tree';

/** Where Kueue puts the pods of one pod set. */
export class TopologyAssignment {
  readonly tree: TopologyTree;
  /** In the order of their paths. */
  readonly leaves: readonly { readonly domain: Domain; readonly count: number }[];
  /** Kueue chose the nodes by the rules of the other pod set of its group. */
  readonly isLeader: boolean;

  constructor({ gang, shares }: Placed, isLeader: boolean) {
    this.tree = gang.tree;
    this.isLeader = isLeader;
    this.leaves = shares
      .map(({ domain, pods, leader }) => ({ domain, count: isLeader ? Number(leader) : pods }))
      .filter(({ count }) => count > 0)
      .toSorted((a, b) => a.domain.index - b.domain.index);
  }

  /** The node labels of the Topology, from the top. */
  get levels(): readonly string[] {
    return this.tree.levels;
  }

  /** With a value for each level. */
  get domains(): readonly { readonly values: readonly string[]; readonly count: number }[] {
    return this.leaves.map(({ domain, count }) => ({ values: domain.values, count }));
  }
}

export function withTopology(podSets: readonly PodSetAssignment[], placed: readonly Placed[]): PodSetAssignment[] {
  return podSets.map((podSet) => {
    const own = placed.find(({ gang }) => gang.workers === podSet || gang.leader === podSet);
    return own === undefined
      ? podSet
      : { ...podSet, topology: new TopologyAssignment(own, own.gang.leader === podSet) };
  });
}
