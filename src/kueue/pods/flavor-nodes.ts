import { type Candidates, selectedNodes } from '../../nodes/candidates';
import { cordonReason } from '../../nodes/filters';
import { amountsKey, type LikeNodes } from '../../nodes/node';
import type { NodeChoice } from '../../nodes/pending-pod';
import type { NodeSupply } from '../../nodes/supply';
import { countOf } from '../../nodes/totals';
import type { Amounts } from '../../resource/quantity';
import { groupBy } from '../../support/collections';
import type { Cluster } from '../cluster/cluster';
import type { Flavor } from '../cluster/objects';
import { knownNodes } from './cluster-nodes';

/** A pod that has nothing but the flavor's placement. */
export function placementOf({ root, nodeLabels, tolerations }: Flavor): NodeChoice {
  return { at: root.at('spec'), nodeSelector: nodeLabels, nodeTerms: [], tolerations };
}

/** The nodes that have the flavor's labels. */
export function flavorNodes(flavor: Flavor, supply: NodeSupply): Candidates {
  return selectedNodes(supply.nodes, placementOf(flavor));
}

export function uncordonedNodes(flavor: Flavor, supply: NodeSupply): LikeNodes[] {
  const placement = placementOf(flavor);
  return flavorNodes(flavor, supply).groups.filter(({ state }) => cordonReason(placement, state) === undefined);
}

export interface NodeSize {
  /** Those that have exactly this much free. */
  readonly nodes: number;
  readonly free: Amounts;
}

/** The largest pods that the flavor's nodes hold after their DaemonSets. Undefined if no nodes are supplied. */
export function largestPods(cluster: Cluster, flavor: Flavor): NodeSize[] | undefined {
  const supply = knownNodes(cluster);
  if (supply === undefined) return undefined;
  const holds = (large: Amounts, small: Amounts): boolean =>
    [...small].every(([name, amount]) => (large.get(name) ?? 0n) >= amount);
  let largest: NodeSize[] = [];
  for (const like of groupBy(uncordonedNodes(flavor, supply), ({ state }) => amountsKey(state.free)).values()) {
    const free = like[0]?.state.free;
    if (free === undefined || largest.some((size) => holds(size.free, free))) continue;
    largest = [...largest.filter((size) => !holds(free, size.free)), { nodes: countOf(like), free }];
  }
  return largest.toSorted((a, b) => Number((b.free.get('cpu') ?? 0n) - (a.free.get('cpu') ?? 0n)));
}
