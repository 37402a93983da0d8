import { PRIORITY_CLASS, QUEUE_NAME } from '../../k8s/kueue-keys';
import { describeRequirement, readLabelSelector, satisfies } from '../../k8s/selector';
import type { Workload } from '../../kinds/workload';
import type { FieldError } from '../../resource/field';
import { isPlaceholder } from '../../resource/placeholder';
import { NONE } from '../../support/collections';
import type { Cluster } from '../cluster/cluster';
import { ifCertain, literal } from '../rule';
import { templateEntry } from './entries';
import { isSurelyOn, SUSPENDING_PARENT } from './integrations';
import type { Membership } from './membership';

function writesTemplateLabels(workload: Workload, cluster: Cluster): boolean {
  const { integration } = workload.kind;
  if (integration === 'deployment') return isSurelyOn(integration, cluster);
  if (integration !== 'statefulset' || cluster.release.has('statefulset-workload')) return false;
  // Its webhook passes over a StatefulSet that another integration has marked.
  const mark = templateEntry(workload, 'annotations', SUSPENDING_PARENT);
  return isSurelyOn(integration, cluster) && (mark === undefined || literal(mark) === integration);
}

/** What `Default` of the two webhooks hands down, less what is not known. */
function labelsHandedDown({ parent }: Workload, queueName: string): Map<string, string> {
  const priority = literal(parent.at('labels', PRIORITY_CLASS)) ?? '';
  const labels = [
    [QUEUE_NAME, queueName],
    [PRIORITY_CLASS, priority],
  ] as const;
  return new Map(labels.filter(([, value]) => value !== '' && !isPlaceholder(value)));
}

/** The API server holds the selector against the template after Kueue's webhook has written its labels there. */
export function selectorRefusals(
  workload: Workload,
  { queueName, by }: Membership,
  cluster: Cluster,
): readonly FieldError[] {
  if (queueName === undefined || by === 'pod template label' || !writesTemplateLabels(workload, cluster)) return NONE;
  const labels = labelsHandedDown(workload, queueName);
  return ifCertain(workload.root.at('spec', 'selector'), (selector) =>
    readLabelSelector(selector)
      .filter((each) => labels.has(each.key) && !each.values.some(isPlaceholder) && !satisfies(labels, each))
      .map((requirement) => {
        const { key, at } = requirement;
        const source = key === QUEUE_NAME && by === 'default' ? ', since there is a LocalQueue "default"' : '';
        return {
          at,
          message: `Kueue's webhook writes ${key}=${labels.get(key)} into the pod template${source}, and the API server then refuses the selector, which wants ${describeRequirement(requirement)}`,
          remedy: `Give ${key} a value in metadata.labels that the selector takes, or leave the key out of the selector.`,
        };
      }),
  );
}
