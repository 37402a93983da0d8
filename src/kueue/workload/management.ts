import { QUEUE_NAME } from '../../k8s/kueue-keys';
import type { Workload } from '../../kinds/workload';
import { Field } from '../../resource/field';
import { groupOf } from '../../resource/resource';
import type { Cluster } from '../cluster/cluster';
import { selectNamespace } from '../cluster/namespaces';
import { type Issue, remark } from '../issue';
import { labelTraps } from './label-traps';
import { findMembership, type Membership } from './membership';

export interface Management {
  /** Undefined if Kueue does not manage the workload, or if that is not known; `issues` then has a doubt. */
  readonly membership: Membership | undefined;
  readonly issues: Issue[];
}

/** An export can hold a managed job's own children, which get no Workload of their own. */
function isChild({ root, resource }: Workload, { inventory, kinds }: Cluster): boolean {
  return root
    .at('metadata', 'ownerReferences')
    .items()
    .some((owner) => {
      const type = `${groupOf(owner.at('apiVersion').string() ?? '')}/${owner.at('kind').string()}`;
      const kind = kinds.get(type);
      if (kind === undefined || kind.queuedObject !== undefined || kind.inheritsLabels === 'always') return false;
      const parent = inventory.find(kind, owner.at('name').string() ?? '', resource.namespace).resource;
      return parent !== undefined && Field.of(parent).at('metadata', 'labels', QUEUE_NAME).exists;
    });
}

/** Whether Kueue manages a workload, and through which queue. */
export function findManagement(workload: Workload, cluster: Cluster): Management {
  if (isChild(workload, cluster)) return { membership: undefined, issues: [] };
  const membership = findMembership(workload, cluster);
  const issues = labelTraps(workload, cluster, membership);
  if (membership !== undefined && workload.kind.isIdle?.(workload.root) === true) {
    return { membership: undefined, issues };
  }
  if (membership === undefined || workload.kind.integration === undefined) return { membership, issues };

  const { namespaceSelector, exemptNamespaces } = cluster.configuration;
  const { namespace = '' } = workload.resource;
  const selection = namespaceSelector && selectNamespace(cluster, namespaceSelector, workload.root);
  if (selection !== undefined && selection.selected === undefined) {
    return { membership: undefined, issues: [...issues, selection.issue] };
  }
  if (selection?.selected ?? !exemptNamespaces.includes(namespace)) return { membership, issues };
  if (membership.queueName !== undefined && membership.by !== 'default') {
    const message = `Kueue does not manage namespace "${namespace}", so this runs outside any quota`;
    issues.push(remark('not-managed', membership.at, message));
  }
  return { membership: undefined, issues };
}
