import { readAmounts } from '../k8s/pod';
import type { LabelLookup } from '../k8s/selector';
import { describeTaint, readTaints, type Taint } from '../k8s/toleration';
import type { Field } from '../resource/field';
import { type Amounts, mapAmounts, MILLI, roundUp, UNIT } from '../resource/quantity';
import { remembered } from '../support/collections';
import { get, textOf } from '../yaml/node';
import type { PendingPod } from './pending-pod';

export const HOSTNAME = 'kubernetes.io/hostname';

/** All about a node but its name and labels. Like nodes share one, so that arithmetic is done once for all of them. */
export interface NodeState {
  readonly allocatable: Amounts;
  /** What the DaemonSets' pods leave. */
  readonly free: Amounts;
  readonly daemons: readonly PendingPod[];
  /** Only those that keep pods off. */
  readonly taints: readonly Taint[];
  readonly cordoned: boolean;
  readonly ready: boolean;
}

export interface Node {
  readonly name: string;
  readonly labels: LabelLookup;
  readonly state: NodeState;
  /** One, except that the last node listed of a very large NodeGroup stands for the rest of it too. */
  readonly count: number;
}

export interface LikeNodes {
  readonly state: NodeState;
  readonly nodes: readonly Node[];
  readonly count: number;
}

/** The scheduler counts cpu in thousandths and all else in whole units. */
export function asScheduled(amounts: Amounts): Amounts {
  return mapAmounts(amounts, (amount, name) => roundUp(amount, name === 'cpu' ? MILLI : UNIT));
}

export function amountsKey(amounts: Amounts): string {
  let key = '';
  for (const [name, amount] of amounts) key += `${name}=${amount},`;
  return key;
}

export function emptyState(allocatable: Amounts, taints: readonly Taint[], cordoned = false, ready = true): NodeState {
  const free = asScheduled(allocatable);
  const blocking = taints.filter(({ effect }) => effect === 'NoSchedule' || effect === 'NoExecute');
  return { allocatable: free, free, daemons: [], taints: blocking, cordoned, ready };
}

/** A Node written by hand may have no conditions, and is then taken to be ready. */
function isReady(conditions: readonly Field[]): boolean {
  const holds = (each: Field): boolean => each.at('type').string() === 'Ready' && each.at('status').name() === 'True';
  return conditions.length === 0 || conditions.some(holds);
}

/** `states` holds those of the nodes read so far. A Node without `allocatable` only sets labels, and describes none. */
export function readNode(root: Field, states: Map<string, NodeState>): Node[] {
  const [spec, status] = [root.at('spec'), root.at('status')];
  if (!status.at('allocatable').exists) return [];
  const allocatable = readAmounts(status.at('allocatable'));
  const taints = readTaints(spec.at('taints'));
  const cordoned = spec.at('unschedulable').boolean() ?? false;
  const ready = isReady(status.at('conditions').items());
  const key = `${amountsKey(allocatable)} ${taints.map(describeTaint).join()} ${cordoned} ${ready}`;
  const state = remembered(states, key, () => emptyState(allocatable, taints, cordoned, ready));
  const labels = root.at('metadata', 'labels');
  if (labels.node?.kind !== 'mapping') labels.expected('a map');
  // A node has dozens of labels, and few of them are ever asked for.
  const { node } = labels;
  return [{ name: root.resource.name, labels: { get: (label) => textOf(get(node, label)) }, state, count: 1 }];
}
