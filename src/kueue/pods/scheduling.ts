import { type Batch, fitOf } from '../../nodes/fit';
import { amountsKey } from '../../nodes/node';
import { pack } from '../../nodes/packing';
import { pendingPod, type PendingPod, placeholderIn, requestsOf } from '../../nodes/pending-pod';
import { termsOf } from '../../nodes/pod-terms';
import type { NodeSupply } from '../../nodes/supply';
import { total } from '../../nodes/totals';
import { type FieldError, isUnquoted } from '../../resource/field';
import { quote } from '../../support/wording';
import type { Cluster } from '../cluster/cluster';
import { remark } from '../issue';
import { exclusiveCheck } from './exclusive';
import type { Check } from './outlook';
import { packingCheck } from './packing-issues';
import { placedPod, type Pods } from './pods';

/** Pods, and what the scheduler sees of each of them. */
export interface Pending extends Pods {
  readonly pending: PendingPod;
}

/** Labels that controllers put on pods as they create them. */
const SET_BY_CONTROLLERS =
  /^(?:job-name|controller-uid)$|^(?:batch|apps|statefulset)\.kubernetes\.io\/|^(?:jobset|leaderworkerset)\.sigs\.k8s\.io\/|^(?:training\.kubeflow\.org|ray\.io|kueue\.x-k8s\.io)\//;

export function toPending(pods: Pods): Pending {
  const { podSet } = pods;
  const holders = podSet.sharedMetadata === undefined ? podSet.metadata : [podSet.sharedMetadata, ...podSet.metadata];
  const written = holders.flatMap((holder) => [...holder.at('labels').strings()]);
  const labels = new Map([...written, ...(podSet.operatorLabels?.() ?? [])]);
  return { ...pods, pending: pendingPod(podSet.name, placedPod(pods), labels) };
}

/** A rule that turns on a label whose value only the cluster knows. */
function unknownLabel({ pending }: Pending): FieldError | undefined {
  for (const { at, selector = [] } of termsOf(pending)) {
    const keys = [
      ...selector.map(({ key }) => key),
      ...at.at('matchLabelKeys').names(),
      ...at.at('mismatchLabelKeys').names(),
    ];
    const key = keys.find((each) => !pending.labels.has(each) && SET_BY_CONTROLLERS.test(each));
    if (key !== undefined) return { at, message: `this rule turns on the label ${key}, which a controller sets` };
  }
  return undefined;
}

function whyUnpredictable(pods: Pending): FieldError | undefined {
  const placeholder = placeholderIn(placedPod(pods));
  if (placeholder !== undefined) return { at: pods.pod.at, message: `${quote(placeholder)} is a placeholder` };
  return pods.incomplete ?? unknownLabel(pods);
}

function batchesOf({ pending: pod, count, topologies }: Pending, supply: NodeSupply): Batch[] {
  if (topologies.length === 0) return [{ pod, count, nodes: supply.nodes }];
  return topologies.flatMap(({ leaves }) =>
    leaves.map((leaf) => ({ pod, count: leaf.count, nodes: leaf.domain.nodes })),
  );
}

/** Kueue has picked the very nodes, and by all that the scheduler will go by. */
function isPlacedInFull(pods: Pending, supply: NodeSupply): boolean {
  const { pending, demand, pod, topologies } = pods;
  if (demand === undefined || topologies[0]?.tree.endsInNodes !== true) return false;
  return (
    termsOf(pending).length + pending.ports.length === 0 &&
    pod.runtimeClass === undefined &&
    pods.flavors.length === 1 &&
    !pod.at.at('nodeName').exists &&
    supply.daemons.every(({ antiAffinity }) => antiAffinity.length === 0) &&
    amountsKey(pending.requests) === amountsKey(requestsOf(demand.pod)) &&
    (!topologies[0].isLeader || batchesOf(pods, supply).every((batch) => fitOf(batch, [], supply).groups.length > 0))
  );
}

/** Whether the scheduler finds the pods nodes. `isCertain` if nothing that was not supplied could change the pods. */
export function schedulingChecks(
  all: readonly Pods[],
  supply: NodeSupply,
  isCertain: boolean,
  cluster: Cluster,
): Check[] {
  const reads = all.map((pods) => pods.pod.at.read(() => toPending(pods)));
  const pending = reads.map(({ value }) => value);
  const unreadable = reads.flatMap(({ errors }) => errors).find((error) => !isUnquoted(error));
  const why = unreadable ?? pending.map(whyUnpredictable).find(Boolean);
  if (why !== undefined) {
    const message = `whether the pods find nodes is not known: ${why.message}`;
    return [{ isOpen: true, issues: isCertain ? [remark('pods-not-predicted', why.at, message, why.remedy)] : [] }];
  }
  const checks: Check[] = [];
  const claiming = all.find(({ pod }) => pod.claimsDevices);
  if (claiming !== undefined) {
    const message = 'whether the nodes have the devices that the pods claim is not predicted';
    const issue = remark('pods-not-predicted', claiming.pod.at.at('resourceClaims'), message);
    checks.push({ isOpen: true, issues: [{ ...issue, cause: message }] });
  }
  const batches = (pods: Pending): Batch[] => batchesOf(pods, supply);
  if (all.some(({ podSet }) => podSet.exclusive?.() !== undefined)) {
    checks.push(exclusiveCheck(pending, batches, supply));
  }
  if (pending.every((pods) => isPlacedInFull(pods, supply))) return checks;
  const packings = pack(pending.flatMap(batches), supply);
  if (total(packings, ({ wanted, least }) => wanted - least) === 0) return checks;
  return [
    ...checks,
    packingCheck(packings, { pending, supply, isFixed: isCertain && cluster.options.fixedNodes === true }),
  ];
}
