import { QUEUE_NAME } from '../../k8s/kueue-keys';
import type { MetadataMap } from '../../k8s/metadata';
import { workloadKindOf } from '../../kinds/table';
import { inheritsLabels, podEntry, type Workload } from '../../kinds/workload';
import { Field } from '../../resource/field';
import { TYPES } from '../../resource/known-types';
import { groupOf } from '../../resource/resource';
import { quote } from '../../support/wording';
import type { Cluster } from '../cluster/cluster';
import { selectNamespace } from '../cluster/namespaces';
import type { Issue } from '../issue';

const DEFAULT_QUEUE = 'default';

/** How a workload comes to be in a queue. */
export interface Membership {
  /** The queue label, or where it would be. */
  readonly at: Field;
  /** Undefined where Kueue manages the workload although it names no queue. */
  readonly queueName: string | undefined;
  readonly by: 'label' | 'pod template label' | 'default';
  /** Kueue sees real pods, one at a time. */
  readonly asPods: boolean;
  /** A label or annotation of the object that Kueue sees. */
  entry(map: MetadataMap, key: string): Field | undefined;
}

export interface Management {
  /** Undefined if Kueue does not manage the workload, or if that is not known; `issues` then has a doubt. */
  readonly membership: Membership | undefined;
  readonly issues: Issue[];
}

type Entry = Membership['entry'];

function present(field: Field): Field | undefined {
  return field.node === undefined ? undefined : field;
}

function templateEntry({ podSets }: Workload, map: MetadataMap, key: string): Field | undefined {
  for (const podSet of podSets) {
    const entry = podEntry(podSet, map, key);
    if (entry !== undefined) return entry;
  }
  return undefined;
}

function parentEntry(workload: Workload): Entry {
  const inherits = inheritsLabels(workload);
  return (map, key) => {
    if (inherits && map === 'labels') return templateEntry(workload, map, key);
    return workload.kind.inheritsLabels === 'always' ? undefined : present(workload.parent.at(map).at(key));
  };
}

function remark(code: Issue['code'], at: Field, message: string, remedy?: string): Issue {
  return { code, effect: 'remarks', at, message, remedy };
}

/** An export can hold a managed job's own children, which get no Workload of their own. */
function isChild({ root, resource }: Workload, { inventory }: Cluster): boolean {
  return root
    .at('metadata', 'ownerReferences')
    .items()
    .some((owner) => {
      const type = `${groupOf(owner.at('apiVersion').string() ?? '')}/${owner.at('kind').string()}`;
      const kind = workloadKindOf(type);
      if (kind === undefined || kind.queuedObject !== undefined || kind.inheritsLabels === 'always') return false;
      const parent = inventory.find(kind, owner.at('name').string() ?? '', resource.namespace).resource;
      return parent !== undefined && Field.of(parent).at('metadata', 'labels', QUEUE_NAME).exists;
    });
}

function isOn(cluster: Cluster, integration: string): boolean {
  return cluster.configuration.integrations?.has(integration) ?? true;
}

/** Kueue's `ApplyDefaultLocalQueue` and `WorkloadShouldBeSuspended`, for one object that its webhook sees. */
function queueOf(workload: Workload, cluster: Cluster, entry: Entry, asPods: boolean): Membership | undefined {
  const label = entry('labels', QUEUE_NAME);
  const at = label ?? workload.parent;
  const name = label === undefined ? undefined : (label.string() ?? '');
  const own = label?.parent?.parent === workload.parent || workload.kind.integration === 'pod';
  const labelled: Membership = { at, queueName: name, by: own ? 'label' : 'pod template label', asPods, entry };
  if (name !== undefined && name !== '') return labelled;
  if (cluster.inventory.find(TYPES.localQueue, DEFAULT_QUEUE, workload.resource.namespace).match !== 'none') {
    return { ...labelled, queueName: DEFAULT_QUEUE, by: 'default' };
  }
  return name !== undefined || cluster.configuration.managesUnlabelled ? labelled : undefined;
}

function findMembership(workload: Workload, cluster: Cluster): Membership | undefined {
  const { integration, queuedAsPods } = workload.kind;
  const fromParent = parentEntry(workload);
  if (integration === undefined) {
    const at = fromParent('labels', QUEUE_NAME);
    const queueName = at?.string() ?? '';
    return at && queueName !== '' ? { at, queueName, by: 'label', asPods: false, entry: fromParent } : undefined;
  }
  const fromTemplate: Entry = (map, key) => templateEntry(workload, map, key);
  const fromEither: Entry = (map, key) => fromParent(map, key) ?? fromTemplate(map, key);
  const always = queuedAsPods === 'always';
  const asParent = isOn(cluster, integration) ? queueOf(workload, cluster, fromParent, always) : undefined;
  const byTemplate = queuedAsPods !== undefined && isOn(cluster, 'pod') && asParent?.queueName === undefined;
  const asPods = byTemplate ? queueOf(workload, cluster, fromTemplate, true) : undefined;
  return asPods ?? (asParent !== undefined && always ? { ...asParent, entry: fromEither } : asParent);
}

/** Places where a queue name looks as if it counted, and does not. */
function traps(workload: Workload, cluster: Cluster, membership: Membership | undefined): Issue[] {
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
    !isOn(cluster, kind.integration) &&
    parentEntry(workload)('labels', QUEUE_NAME)
  ) {
    const message = `Kueue's Configuration does not list the integration "${kind.integration}", so this runs outside any quota`;
    issues.push(remark('not-managed', parent.at('labels', QUEUE_NAME), message));
  } else if (onTemplate !== undefined && membership?.by === 'default') {
    const message = `the LocalQueue "default" wins over the pod template's ${quote(onTemplate.string() ?? '')}`;
    issues.push(remark('queue-label-ignored', onTemplate, message, `Put the label in ${parent.pathText}.labels.`));
  } else if (onTemplate !== undefined) {
    const fate = isOn(cluster, 'pod')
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

/** Whether Kueue manages a workload, and through which queue. */
export function findManagement(workload: Workload, cluster: Cluster): Management {
  if (isChild(workload, cluster)) return { membership: undefined, issues: [] };
  const membership = findMembership(workload, cluster);
  const issues = traps(workload, cluster, membership);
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
