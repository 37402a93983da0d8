import { describeRequirement } from '../k8s/selector';
import { groupBy, remembered } from '../support/collections';
import { type Filter, labelFilter, type Reason } from './filters';
import type { LikeNodes, Node, NodeState } from './node';
import type { NodeChoice } from './pending-pod';
import { countOf } from './totals';

export interface Rejection {
  readonly reason: Reason;
  readonly count: number;
}

/** Nodes, sorted into those that pass some filters and those that do not. */
export interface Candidates {
  readonly groups: readonly LikeNodes[];
  readonly rejections: readonly Rejection[];
}

/** Over all selectors, each of which may take in every node. */
const MOST_NODES_REMEMBERED = 500_000;
const bySelector = new WeakMap<readonly Node[], Map<string, Candidates>>();

export function likeNodes(nodes: readonly Node[]): LikeNodes[] {
  return [...groupBy(nodes, (node) => node.state)].map(([state, like]) => ({
    state,
    nodes: like,
    count: countOf(like),
  }));
}

export function filterNodes({ groups, rejections }: Candidates, filter: Filter): Candidates {
  const byReason = groupBy(
    groups.flatMap(({ nodes }) => nodes),
    filter,
  );
  const rejected = [...byReason].flatMap(([reason, nodes]) => (reason ? [{ reason, count: countOf(nodes) }] : []));
  return { groups: likeNodes(byReason.get(undefined) ?? []), rejections: [...rejections, ...rejected] };
}

export function filterStates(candidates: Candidates, filter: (state: NodeState) => Reason | undefined): Candidates {
  const groups: LikeNodes[] = [];
  const rejections = [...candidates.rejections];
  for (const group of candidates.groups) {
    const reason = filter(group.state);
    if (reason === undefined) groups.push(group);
    else rejections.push({ reason, count: group.count });
  }
  return { groups, rejections };
}

export function selectorKey({ nodeSelector, nodeTerms }: NodeChoice): string {
  const terms = nodeTerms.map(({ labels, fields }) => [labels, fields].map((list) => list.map(describeRequirement)));
  return JSON.stringify([[...nodeSelector], terms]);
}

/** Those of `nodes` that the pod's selector and node affinity match. Each node is looked at once for each selector. */
export function selectedNodes(nodes: readonly Node[], pod: NodeChoice): Candidates {
  const known = remembered(bySelector, nodes, () => new Map<string, Candidates>());
  return remembered(known, selectorKey(pod), () => {
    if (known.size * nodes.length > MOST_NODES_REMEMBERED) known.clear();
    return filterNodes({ groups: likeNodes(nodes), rejections: [] }, labelFilter(pod));
  });
}
