import { NodeSupply } from '../../nodes/supply';
import { remembered } from '../../support/collections';
import type { Cluster } from '../cluster/cluster';
import { createPod } from './created-pod';

const supplies = new WeakMap<Cluster, NodeSupply>();

export function supplyOf(cluster: Cluster): NodeSupply {
  return remembered(supplies, cluster, () => new NodeSupply(cluster.inventory, (pod) => createPod(pod, cluster).pod));
}

/**
 * The nodes to judge by, if there are any and they can be read. Only `complete` and `fixedNodes` together make a
 * cluster without a single node.
 */
export function knownNodes(cluster: Cluster): NodeSupply | undefined {
  if (cluster.options.ignoresNodes === true) return undefined;
  const supply = supplyOf(cluster);
  const isKnown = supply.isSupplied || (cluster.complete && cluster.options.fixedNodes);
  return isKnown && supply.errors.length === 0 ? supply : undefined;
}
