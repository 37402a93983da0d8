import { type Candidates, selectedNodes } from '../../nodes/candidates';
import { cordonReason } from '../../nodes/filters';
import { largestSizes, type NodeSize } from '../../nodes/largest';
import type { LikeNodes } from '../../nodes/node';
import type { NodeChoice } from '../../nodes/pending-pod';
import type { NodeSupply } from '../../nodes/supply';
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

/** The largest pods that the flavor's nodes hold after their DaemonSets. Undefined if no nodes are supplied. */
export function largestPods(cluster: Cluster, flavor: Flavor): NodeSize[] | undefined {
  const supply = knownNodes(cluster);
  return supply && largestSizes(uncordonedNodes(flavor, supply));
}
