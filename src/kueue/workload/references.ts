import { ADMISSION_GATED_BY, POD_GROUP_NAME, PREBUILT_WORKLOAD, PRIORITY_CLASS } from '../../k8s/kueue-keys';
import { readReference } from '../../k8s/pod';
import type { Workload } from '../../kinds/workload';
import { TYPES } from '../../resource/known-types';
import type { Cluster } from '../cluster/cluster';
import { doubt, type Issue } from '../issue';
import type { Demand } from './demand';
import type { Membership } from './membership';

/** What a queued workload names, besides its queue. */

const BUILT_IN_PRIORITY_CLASSES = ['system-cluster-critical', 'system-node-critical'];

/** Kueue's `ExtractPriority`. A real pod's own class must exist in any case. */
export function priorityIssues(
  workload: Workload,
  membership: Membership,
  demands: readonly Demand[],
  cluster: Cluster,
): Issue[] {
  const { kind, root } = workload;
  const label = membership.entry('labels', PRIORITY_CLASS);
  const ofWorkload = label && readReference(label);
  const issues = [ofWorkload && cluster.resolve(TYPES.workloadPriorityClass, ofWorkload).issue];
  const ofPods =
    (kind.priorityClass && readReference(root.in(kind.priorityClass))) ??
    demands.find(({ pod }) => pod.priorityClass !== undefined)?.pod.priorityClass;
  if (
    ofPods !== undefined &&
    (ofWorkload === undefined || membership.asPods) &&
    !BUILT_IN_PRIORITY_CLASSES.includes(ofPods.name)
  ) {
    const { issue } = cluster.resolve(TYPES.priorityClass, ofPods);
    // kustomize follows a renamed PriorityClass in the kinds that it knows.
    if (issue?.code !== 'renamed-reference' || workload.resource.group.includes('.')) issues.push(issue);
  }
  return issues.filter((issue) => issue !== undefined);
}

export function prebuiltIssues(membership: Membership): Issue[] {
  const at = membership.entry('labels', PREBUILT_WORKLOAD) ?? membership.entry('annotations', PREBUILT_WORKLOAD);
  const message = 'it is admitted through a prebuilt Workload, not by its own pods';
  return at === undefined ? [] : [doubt(at, message, 'Nothing needs to change: check that Workload on the cluster.')];
}

/** Gates, and ways of queueing that the prediction does not cover. */
export function gateIssues(membership: Membership, { release }: Cluster): Issue[] {
  const issues: Issue[] = [];
  const gate = release.isOn('AdmissionGatedBy') ? membership.entry('annotations', ADMISSION_GATED_BY) : undefined;
  if (gate !== undefined && (gate.string() ?? '') !== '') {
    issues.push({
      code: 'admission-gated',
      effect: 'holds',
      at: gate,
      message: `it waits for ${gate.string()} to remove this gate`,
    });
  }
  const unpredicted = 'Nothing needs to change: only the cluster can tell.';
  const group = membership.asPods
    ? (membership.entry('labels', POD_GROUP_NAME) ?? membership.entry('annotations', POD_GROUP_NAME))
    : undefined;
  if (group !== undefined) {
    issues.push(doubt(group, 'the pods of a group are admitted together, and each was checked alone', unpredicted));
  }
  return issues;
}
