import { QUEUE_NAME } from '../../k8s/kueue-keys';
import type { Workload } from '../../kinds/workload';
import { quote } from '../../support/wording';
import type { Cluster } from '../cluster/cluster';
import { type Issue, remark } from '../issue';
import { parentEntry, present, templateEntry } from './entries';
import type { Membership } from './membership';

/** Places where a queue name looks as if it counted, and does not. */
export function labelTraps(workload: Workload, cluster: Cluster, membership: Membership | undefined): Issue[] {
  const { root, parent, kind, resource } = workload;
  const issues: Issue[] = [];
  const byLabel = membership?.queueName !== undefined && membership.by !== 'default';
  const onTemplate = templateEntry(workload, 'labels', QUEUE_NAME);
  const onResource = root.at('metadata', 'labels', QUEUE_NAME);
  const annotation =
    present(root.at('metadata', 'annotations', QUEUE_NAME)) ??
    present(parent.at('annotations', QUEUE_NAME)) ??
    templateEntry(workload, 'annotations', QUEUE_NAME);
  const labelled = byLabel || onResource.exists || onTemplate !== undefined;
  if (annotation !== undefined && !labelled && annotation.string() !== membership?.queueName) {
    const fate = membership === undefined ? 'would run outside any quota' : 'would not go to that queue';
    const message = `${QUEUE_NAME} must be a label: Kueue does not read the annotation, so this ${resource.kind} ${fate}`;
    issues.push(remark('queue-name-as-annotation', annotation, message));
  }
  if (byLabel && membership.asPods && membership.by === 'pod template label') {
    const message = `only the pod template has the queue label, so this ${resource.kind} is queued pod by pod`;
    const remedy = `To queue it as a whole, put the label on the ${resource.kind}.`;
    const always = kind.queuedAsPods === 'always';
    issues.push({
      ...remark('queued-pod-by-pod', membership.at, message, always ? 'Nothing needs to change.' : remedy),
      severity: always ? 'info' : undefined,
    });
  }
  if (byLabel) return issues;

  const readOnResource = kind.queuedObject === undefined && kind.inheritsLabels !== 'always';
  if (
    kind.integration !== undefined &&
    !cluster.isOn(kind.integration) &&
    parentEntry(workload)('labels', QUEUE_NAME)
  ) {
    const message = `Kueue's Configuration does not list the integration "${kind.integration}", so this runs outside any quota`;
    issues.push(remark('not-managed', parent.at('labels', QUEUE_NAME), message));
  } else if (onTemplate !== undefined && membership?.by === 'default') {
    const message = `the LocalQueue "default" wins over the pod template's ${quote(onTemplate.string() ?? '')}`;
    issues.push(remark('queue-label-ignored', onTemplate, message, `Put the label in ${parent.pathText}.labels.`));
  } else if (onTemplate !== undefined) {
    const fate = cluster.isOn('pod')
      ? 'Kueue admits it pod by pod, and may start only a part'
      : 'it runs outside any quota';
    const message = `this ${resource.kind} is not queued as a whole, since only its pod templates have the queue label: ${fate}`;
    const remedy = kind.lifts ? undefined : `Put the label on the ${resource.kind}.`;
    issues.push(remark('queued-pod-by-pod', onTemplate, message, remedy));
  } else if (onResource.exists && !readOnResource) {
    const place = kind.queuedObject === undefined ? workload.podSets[0]?.writableMetadata : parent;
    const message = `a queue label on the ${resource.kind} itself does not reach its Job`;
    issues.push(remark('queue-label-ignored', onResource, message, `Put the label in ${place?.pathText}.labels.`));
  }
  return issues;
}
