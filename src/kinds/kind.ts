import { type Pod, readPod, type Reference } from '../k8s/pod';
import type { Labels } from '../k8s/selector';
import type { Toleration } from '../k8s/toleration';
import type { Field, FieldError } from '../resource/field';
import type { Inventory } from '../resource/inventory';
import type { Path } from '../resource/path';
import type { ResourceType } from '../resource/resource';

export interface Size {
  readonly count: number;
  /** With partial admission, the fewest pods that will do. */
  readonly minCount?: number | undefined;
  /** Where the count comes from, such as `2 replicas × 4 hosts`. */
  readonly because: string;
}

/** Where a user would write a pod set's placement. */
export interface Placement {
  /** The holder of `nodeSelector` and `tolerations`. */
  readonly spec: Field;
  /** Selector entries from outside the template that win over its own. */
  readonly overrides?: ReadonlyMap<string, Field> | undefined;
  /** A selector for all pod sets that takes the place of their own. */
  readonly sharedSelector?: Field | undefined;
  /** Where the holder is a patch: the selector and tolerations under it. A list in a patch replaces the one below. */
  readonly base?: { readonly nodeSelector: Labels; readonly tolerations: readonly Toleration[] } | undefined;
}

/** Why a pod set has no template to write in. */
export interface NoTemplate {
  readonly why: string;
  readonly remedy: string | undefined;
  /** Set if the operator refuses to queue the pod set for the same reason. */
  readonly refusal?: FieldError | undefined;
}

/** The shape that every kind reduces to. Size and pod are read on demand: lifting metadata needs neither. */
export interface PodSet {
  readonly name: string;
  /** The field to blame for the pod set as a whole. */
  readonly at: Field;
  /** The holders of the pods' `labels` and `annotations` that exist so far. Later ones win. */
  readonly metadata: readonly Field[];
  /** Metadata under those, from an object that others share. Kueue sees it, and it is never lifted. */
  readonly sharedMetadata?: Field;
  /** The holder that new labels and annotations go into, if the user has a template or one can be created. */
  readonly writableMetadata: Field | undefined;
  readonly placement: Placement | NoTemplate;
  size(): Size;
  pod(): Pod;
}

/** An object that a workload's pod sets come from. */
export interface Dependency extends Reference {
  readonly type: ResourceType;
}

export interface WorkloadKind extends ResourceType {
  /** Its name in Kueue's `integrations.frameworks`; undefined where the operator makes the Workload itself. */
  readonly integration: string | undefined;
  /** The object whose labels Kueue reads, if not the resource itself. */
  readonly queuedObject?: Path;
  /** Whether metadata is lifted from the pod templates to the queued object. */
  readonly lifts: boolean;
  /** The API server gives a Job without labels those of its pod template. */
  readonly inheritsLabels?: 'if-unlabelled' | 'always';
  /** `always`: each pod is a Workload. `if-unlabelled`: so it is when only the template has the queue label. */
  readonly queuedAsPods?: 'always' | 'if-unlabelled';
  /** Kueue's pod integration does the work for this kind, and is on whenever this kind's is. */
  readonly servesPods?: true;
  /** The templates are shared or immutable, or serve pods that are queued one by one: flavors only on request. */
  readonly flavorsOnRequestOnly?: true;
  /** Quantities are stored rounded up to a thousandth. */
  readonly roundsQuantities?: true;
  /** Kueue merges its own labels into the templates as it starts the job, and fails on another value. */
  readonly mergesLabels: boolean;
  /** The operator, not Go's map order, decides between flavors that disagree. */
  readonly definesFlavorWinner?: true;
  readonly supportsElastic?: true;
  /** The field with which Kueue holds and starts it. */
  readonly suspend?: Path;
  /** A PriorityClass that comes before the pod sets' own. */
  readonly priorityClass?: Path;
  podSets(root: Field, inventory: Inventory): readonly PodSet[];
  /** Whether Kueue makes no Workload for it as it stands. */
  isIdle?(root: Field): boolean;
  dependency?(root: Field): Dependency | undefined;
  /** Why Kueue's webhook or the operator will not run it from a queue. */
  refusals?(root: Field): readonly FieldError[];
}

export const ONE_POD: Size = { count: 1, because: 'always one' };

/** A count that a field gives. */
export function sizeFrom(field: Field, fallback: number): Size {
  const count = field.count();
  return {
    count: count ?? fallback,
    because: count === undefined ? `${field.key} is not set` : `${field.key}: ${count}`,
  };
}

/** The pod set of a PodTemplateSpec. */
export function templatePodSet(name: string, template: Field, size: () => Size): PodSet {
  const spec = template.at('spec');
  const metadata = template.at('metadata');
  const present = template.exists;
  return {
    name: name.toLowerCase(),
    at: template,
    metadata: present ? [metadata] : [],
    writableMetadata: present ? metadata : undefined,
    placement: present ? { spec } : { why: 'it has no pod template', remedy: `Add ${template.pathText}.` },
    size,
    pod: () => readPod(spec),
  };
}

export function hasTemplate(placement: Placement | NoTemplate): placement is Placement {
  return 'spec' in placement;
}
