import { conditionTolerations } from '../k8s/toleration';
import { remembered } from '../support/collections';
import { labelFilter, less, portReason, roomIn, taintReason } from './filters';
import type { Node, NodeState } from './node';
import type { PendingPod } from './pending-pod';

/** The DaemonSet controller's `AddOrUpdateDaemonPodTolerations`. */
export function withDaemonTolerations(pod: PendingPod): PendingPod {
  const { at } = pod;
  const added = [
    ...conditionTolerations(['not-ready', 'unreachable'], 'NoExecute', at),
    ...conditionTolerations(['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'], 'NoSchedule', at),
    ...conditionTolerations(at.at('hostNetwork').boolean() === true ? ['network-unavailable'] : [], 'NoSchedule', at),
  ];
  return { ...pod, tolerations: [...pod.tolerations, ...added] };
}

/** A pod that does not fit takes nothing. */
function hosting(state: NodeState, daemon: PendingPod): NodeState {
  if ((taintReason(daemon, state) ?? portReason(daemon, state)) !== undefined) return state;
  if (roomIn(state.free, daemon.requests) === 0) return state;
  return { ...state, free: less(state.free, daemon.requests), daemons: [...state.daemons, daemon] };
}

/** The nodes, once each DaemonSet has a pod on those that it may use. */
export function withDaemons(nodes: readonly Node[], pods: readonly PendingPod[]): readonly Node[] {
  if (pods.length === 0) return nodes;
  const daemons = pods.map((pod) => ({ pod, filter: labelFilter(pod), after: new Map<NodeState, NodeState>() }));
  return nodes.map((node) => ({
    ...node,
    state: daemons.reduce(
      (state, { pod, filter, after }) =>
        filter(node) === undefined ? remembered(after, state, () => hosting(state, pod)) : state,
      node.state,
    ),
  }));
}
