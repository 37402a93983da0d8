import { placeOf } from '../../src/engine/places';
import type { CohortEntry, QueueTree, QuotaEntry, SourceLine } from '../../src/engine/report-data';
import type { Kueue } from '../../src/kueue/admission';
import { checkedLocalQueue } from '../../src/kueue/cluster/cluster';
import { quotaKey, type QuotaNode } from '../../src/kueue/cluster/cohorts';
import type { Quota } from '../../src/kueue/cluster/objects';
import type { Field } from '../../src/resource/field';
import { TYPES } from '../../src/resource/known-types';
import { formatQuantity } from '../../src/resource/quantity';
import { groupBy } from '../../src/support/collections';

function lineOf(at: Field | undefined): SourceLine {
  const place = at && placeOf(at.resource, at.offset);
  return { file: place?.file, line: place?.line };
}

function quotaEntry(node: QuotaNode, flavor: string, quota: Quota): QuotaEntry {
  const key = quotaKey(flavor, quota.resource);
  const text = (amount: bigint): string => formatQuantity(quota.resource, amount);
  const ceiling = node.root === undefined ? quota.nominal : node.capacity(key);
  return {
    ...lineOf(quota.at),
    nominal: text(quota.nominal),
    ceiling: text(ceiling),
    borrows: text(ceiling - quota.nominal),
    lends: text(node.parent === undefined ? 0n : (node.subtree.get(key) ?? 0n) - node.kept(key)),
    borrowingLimit: quota.borrowingLimit === undefined ? undefined : text(quota.borrowingLimit),
    lendingLimit: quota.lendingLimit === undefined ? undefined : text(quota.lendingLimit),
  };
}

function nodeEntry(node: QuotaNode): CohortEntry {
  const flavors = (node.holder?.groups ?? []).flatMap((group) => group.flavors);
  return {
    name: node.name,
    cohort: node.parent?.name,
    ...lineOf(node.holder?.root),
    flavors: flavors.map(({ name, quotas }) => ({
      name,
      resources: Object.fromEntries(quotas.map((quota) => [quota.resource, quotaEntry(node, name, quota)])),
    })),
  };
}

export function queueTreeOf({ cluster }: Kueue): QueueTree {
  const localQueues = groupBy(
    cluster.inventory.all(TYPES.localQueue),
    (resource) => checkedLocalQueue(resource).object.clusterQueue?.name,
  );
  return {
    queues: [...cluster.forest.queues.values()].map((node) => ({
      ...nodeEntry(node),
      localQueues: (localQueues.get(node.name) ?? []).map(({ namespace = '', name }) => `${namespace}/${name}`),
    })),
    cohorts: [...cluster.forest.cohorts.values()].map(nodeEntry),
  };
}
