import { quote } from '../k8s/field';
import { KUEUE_PREFIX } from '../k8s/kueue-keys';
import { isDnsLabel } from '../k8s/metadata';
import { isPlaceholder } from '../k8s/placeholder';
import { hasTemplate } from '../kinds/kind';
import { podEntry, type Workload } from '../kinds/workload';
import type { Assignment, Request } from './assignment';
import { doubt, type Issue } from './issue';
import { describeConflict, disagreementIssue, mergeLabels } from './merge';
import type { Queue, QueueFlavor } from './queue';

/** What stands between a reserved quota and running pods. */

/** Kueue writes these labels on the templates as it starts a job, and fails the job over another value. */
export function labelConflicts({ kind, podSets }: Workload, localQueue: string, clusterQueue: string): Issue[] {
  const issues: Issue[] = [];
  for (const podSet of kind.mergesLabels ? podSets : []) {
    const written = { podset: podSet.name, 'local-queue-name': localQueue, 'cluster-queue-name': clusterQueue };
    for (const [key, value] of Object.entries(written)) {
      const at = podEntry(podSet, 'labels', KUEUE_PREFIX + key);
      const has = at?.string() ?? '';
      if (at === undefined || has === value || isPlaceholder(has) || (value === clusterQueue && !isDnsLabel(value)))
        continue;
      const message = `Kueue sets this label to ${quote(value)} as it starts the job, and fails the job because it is ${quote(has)}`;
      issues.push({ code: 'template-label-conflict', effect: 'refuses', at, message });
    }
  }
  return issues;
}

/** A selector for the whole application plays no part in choosing flavors, and is merged with them afterwards. */
function sharedSelectorConflicts({ demand: { podSet } }: Request, chosen: readonly QueueFlavor[]): Issue[] {
  const shared = hasTemplate(podSet.placement) ? podSet.placement.sharedSelector : undefined;
  if (shared === undefined) return [];
  const selector = shared.strings();
  return mergeLabels(chosen.flatMap(({ flavor }) => flavor ?? []))
    .agreed.filter(({ key, value }) => ![value, undefined].includes(selector.get(key)))
    .filter(({ key, value }) => !isPlaceholder(value) && !isPlaceholder(selector.get(key) ?? ''))
    .map((label) => ({
      code: 'node-selector-conflict',
      effect: 'refuses',
      at: shared.at(label.key),
      message: describeConflict(label, podSet.name, selector),
      remedy: 'Move the selector to each role, where Kueue takes it into account when it chooses a flavor.',
    }));
}

/** Kueue leaves such a pod set out of the admission, which the API server then refuses without end. */
function unstorable(requests: readonly Request[]): Issue[] {
  const request = requests.slice(0, -1).find(({ needs, perPod }) => needs.length === 0 && perPod.size > 0);
  if (request === undefined) return [];
  const { podSet } = request.demand;
  const message = `pod set ${quote(podSet.name)} names only resources that the queue does not cover, so Kueue never stores the admission`;
  const remedy = `Request a covered resource, or remove ${[...request.perPod.keys()].join(', ')}.`;
  return [{ code: 'resource-not-covered', effect: 'refuses', at: podSet.at, message, remedy }];
}

/** Kueue admits the job, and which of the two values its pods get is left to Go's map order. */
export function disagreements(
  { kind }: Workload,
  requests: readonly Request[],
  { chosen }: Assignment,
  certain: (request: Request) => boolean,
): Issue[] {
  return requests.flatMap((request, index) => {
    const flavors = chosen[index] ?? [];
    if (flavors.length < 2) return [];
    const { podSet } = request.demand;
    return mergeLabels(flavors.flatMap(({ flavor }) => flavor ?? [])).disagreements.map((disagreement): Issue => {
      const issue = disagreementIssue(disagreement, podSet, kind);
      return certain(request) ? issue : { ...issue, severity: 'warning' };
    });
  });
}

export function startIssues(
  workload: Workload,
  queue: Queue,
  requests: readonly Request[],
  { chosen }: Assignment,
): Issue[] {
  const issues = [
    ...unstorable(requests),
    ...requests.flatMap((request, index) => sharedSelectorConflicts(request, chosen[index] ?? [])),
  ];
  const flavors = chosen.flat();
  const withTopology = flavors.find(({ flavor }) => flavor?.topology !== undefined);
  if (withTopology !== undefined) {
    const message = `the quota suffices, but flavor ${quote(withTopology.name)} is topology-aware, so the pods must also fit real nodes`;
    issues.push(doubt(workload.parent, message, 'Nothing needs to change: only the cluster can tell.'));
  }
  if (flavors.length === 0 && issues.length === 0) {
    const message = `it requests nothing that ClusterQueue ${quote(queue.spec.name)} covers, so it uses no quota and gets no flavor`;
    issues.push({ code: 'no-requests', effect: 'remarks', at: requests[0]?.demand.pod.at ?? workload.root, message });
  }
  for (const { name, onFlavors } of queue.spec.checks) {
    if (onFlavors.length > 0 && !flavors.some((flavor) => onFlavors.includes(flavor.name))) continue;
    const message = `once quota is reserved, AdmissionCheck ${quote(name)} must also agree`;
    issues.push({ code: 'admission-check', effect: 'remarks', at: workload.parent, message, cause: message });
  }
  return issues;
}
