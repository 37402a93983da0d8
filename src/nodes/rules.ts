import type { Field } from '../resource/field';
import { attracts, daemonCounts, type Fit, nodesToSpreadOver, type PodCounts } from './fit';
import type { Node } from './node';
import { clashingPort, type PendingPod } from './pending-pod';
import { type PodTerm, selects, type SpreadConstraint } from './pod-terms';
import type { NodeSupply } from './supply';

/** The scheduler's filters that turn on where the workload's other pods are. */

interface Counting {
  readonly at: Field;
  /** The node label whose values are the domains. Undefined for each node by itself. */
  readonly key: string | undefined;
  /** The workload's pods that it counts. */
  readonly counts: ReadonlySet<PendingPod>;
}

/** No counted pod in the domain: a pod anti-affinity on either side, or a host port. */
export interface Apart extends Counting {
  readonly kind: 'apart';
  readonly about: string;
}

/** A counted pod in the domain, unless there is none anywhere and this pod is one. */
export interface Together extends Counting {
  readonly kind: 'together';
  readonly daemons: PodCounts;
}

export interface Spread extends Counting {
  readonly kind: 'spread';
  readonly daemons: PodCounts;
  readonly maxSkew: number;
  readonly nodes: readonly Node[];
  /** With fewer domains than `minDomains`, the emptiest is taken to have no pods. */
  readonly lacksDomains: boolean;
}

export type Rule = Apart | Together | Spread;

export interface RuledFit extends Fit {
  readonly rules: readonly Rule[];
}

export function domainOf(node: Node, { key }: Counting): string | undefined {
  return key === undefined ? node.name : node.labels.get(key);
}

function apartRules(pod: PendingPod, peers: readonly PendingPod[], supply: NodeSupply): Apart[] {
  const rule = ({ at, topologyKey: key }: PodTerm, counted: readonly PendingPod[]): Apart => {
    return { kind: 'apart', at, key, counts: new Set(counted), about: 'pod anti-affinity' };
  };
  const chosen = (term: PodTerm, other: PendingPod): boolean => selects(term, other, supply.namespaceLabels);
  const own = pod.antiAffinity.map((term) =>
    rule(
      term,
      peers.filter((peer) => chosen(term, peer)),
    ),
  );
  const theirs = peers
    .filter((peer) => peer !== pod)
    .flatMap((peer) => peer.antiAffinity.filter((term) => chosen(term, pod)).map((term) => rule(term, [peer])));
  const ports = pod.ports.map((port): Apart => {
    const counts = new Set(peers.filter((peer) => clashingPort([port], peer.ports) !== undefined));
    return { kind: 'apart', at: port.at, key: undefined, counts, about: `host port ${port.port}/${port.protocol}` };
  });
  return [...own, ...theirs, ...ports].filter(({ counts }) => counts.size > 0);
}

function togetherRules({ pod, isAffinityMet }: Fit, peers: readonly PendingPod[], supply: NodeSupply): Together[] {
  if (isAffinityMet) return [];
  const counts = new Set(peers.filter((peer) => attracts(peer, pod, supply)));
  const daemons = supply.daemons.filter((daemon) => attracts(daemon, pod, supply));
  return pod.affinity.map(({ at, topologyKey: key }) => {
    return { kind: 'together', at, key, counts, daemons: daemonCounts(supply.nodes, key, daemons) };
  });
}

function spreadRules(
  fit: Fit,
  constraint: SpreadConstraint,
  peers: readonly PendingPod[],
  supply: NodeSupply,
): Spread[] {
  const { at, topologyKey: key, maxSkew, minDomains } = constraint;
  const chosen = (other: PendingPod): boolean => selects(constraint, other, supply.namespaceLabels);
  const nodes = nodesToSpreadOver(fit, constraint, supply);
  const domains = new Set(nodes.map(({ labels }) => labels.get(key))).size;
  const counts = new Set(peers.filter(chosen));
  const daemons = daemonCounts(nodes, key, supply.daemons.filter(chosen));
  const lacksDomains = domains < minDomains;
  const isVoid = counts.size + daemons.size === 0 || (domains <= 1 && !lacksDomains);
  return isVoid ? [] : [{ kind: 'spread', at, key, counts, daemons, maxSkew, nodes, lacksDomains }];
}

export function withRules(fit: Fit, peers: readonly PendingPod[], supply: NodeSupply): RuledFit {
  const rules = [
    ...apartRules(fit.pod, peers, supply),
    ...togetherRules(fit, peers, supply),
    ...fit.pod.spread.flatMap((constraint) => spreadRules(fit, constraint, peers, supply)),
  ];
  return { ...fit, rules };
}
