import { MANAGED_LABEL, PRIORITY_CLASS, QUEUE_NAME } from '../../k8s/kueue-keys';
import { describeRequirement, readLabelSelector, type Requirement, satisfies } from '../../k8s/selector';
import type { Workload } from '../../kinds/workload';
import type { FieldError } from '../../resource/field';
import { isPlaceholder } from '../../resource/placeholder';
import { NONE } from '../../support/collections';
import type { Cluster } from '../cluster/cluster';
import { ifCertain, literal } from '../rule';
import { templateEntry } from './entries';
import { isSurelyOn, SUSPENDING_PARENT } from './integrations';
import type { Membership } from './membership';
import { hasDefaultPriorityClass } from './references';

function writesTemplateLabels(workload: Workload, cluster: Cluster): boolean {
  const { integration } = workload.kind;
  if (integration === 'deployment') return isSurelyOn(integration, cluster);
  if (integration !== 'statefulset' || cluster.release.has('statefulset-workload')) return false;
  const mark = templateEntry(workload, 'annotations', SUSPENDING_PARENT);
  const isMarked = mark !== undefined && literal(mark) !== integration;
  return isSurelyOn(integration, cluster) && !(isMarked && cluster.release.has('marked-statefulset-skipped'));
}

/** A label that the webhook writes. `reason` is for one that the parent does not have. */
interface Written {
  readonly value: string;
  readonly reason?: string;
}

function writtenPriority({ parent }: Workload, cluster: Cluster): Written {
  const label = parent.at('labels', PRIORITY_CLASS);
  const isUnset = !label.exists || literal(label) === '';
  if (isUnset && hasDefaultPriorityClass(cluster)) {
    return { value: 'default', reason: 'there is a WorkloadPriorityClass "default"' };
  }
  return { value: literal(label) ?? '' };
}

/** What `Default` of the two webhooks writes into the template, less what is not known. */
function labelsWritten(workload: Workload, { queueName = '', by }: Membership, cluster: Cluster): Map<string, Written> {
  const labels: (readonly [string, Written])[] = [
    [QUEUE_NAME, { value: queueName, ...(by === 'default' && { reason: 'there is a LocalQueue "default"' }) }],
    [PRIORITY_CLASS, writtenPriority(workload, cluster)],
    [MANAGED_LABEL, { value: cluster.release.has('template-managed-label') ? 'true' : '' }],
  ];
  return new Map(labels.filter(([, { value }]) => value !== '' && !isPlaceholder(value)));
}

function refusalOf(requirement: Requirement, { value, reason }: Written): FieldError {
  const { key, at } = requirement;
  const since = reason === undefined ? '' : `, since ${reason}`;
  return {
    at,
    message: `Kueue's webhook writes ${key}=${value} into the pod template${since}, and the API server then refuses the selector, which wants ${describeRequirement(requirement)}`,
    remedy:
      key === MANAGED_LABEL
        ? `Leave ${key} out of the selector.`
        : `Give ${key} a value in metadata.labels that the selector takes, or leave the key out of the selector.`,
  };
}

/** The API server holds the selector against the template after Kueue's webhook has written its labels there. */
export function selectorRefusals(workload: Workload, membership: Membership, cluster: Cluster): readonly FieldError[] {
  const { queueName, by } = membership;
  if (queueName === undefined || by === 'pod template label' || !writesTemplateLabels(workload, cluster)) return NONE;
  const labels = labelsWritten(workload, membership, cluster);
  return ifCertain(workload.root.at('spec', 'selector'), (selector) =>
    readLabelSelector(selector).flatMap((requirement) => {
      const written = labels.get(requirement.key);
      if (written === undefined || requirement.values.some(isPlaceholder)) return [];
      return satisfies(new Map([[requirement.key, written.value]]), requirement)
        ? []
        : [refusalOf(requirement, written)];
    }),
  );
}
