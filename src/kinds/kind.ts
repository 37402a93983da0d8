import type { MetadataMap } from '../k8s/metadata';
import { type Pod, podOf, readPod, type Reference } from '../k8s/pod';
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
  /** The most that an autoscaler may make of it, where that is written. */
  readonly maxCount?: number | undefined;
  /** Where the count comes from, such as `2 replicas × 4 hosts`. */
  readonly because: string;
  /** The field that gives the count, if one is written. */
  readonly at?: Field | undefined;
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
  readonly remedy: string;
  /** Set if the operator refuses to queue the pod set for the same reason. */
  readonly refusal?: (FieldError & { readonly remedy: string }) | undefined;
}

/** The operator gives each `size` pods one domain of `topologyKey` to themselves. */
export interface ExclusivePlacement {
  readonly at: Field;
  readonly topologyKey: string;
  readonly size: number;
}

/** The shape that every kind reduces to. Size and pod are read on demand: lifting metadata needs neither. */
export interface PodSet {
  readonly name: string;
  /** The field to blame for the pod set as a whole. */
  readonly at: Field;
  /** The holders of the pods' `labels` and `annotations` that exist so far. Later ones win. */
  readonly metadata: readonly Field[];
  /** Entries that are written as settings of the operator, by key. They win over the holders'. */
  readonly settings?: Readonly<Record<MetadataMap, ReadonlyMap<string, Field>>> | undefined;
  /** Metadata under those, from an object that others share. Kueue sees it, and it is never lifted. */
  readonly sharedMetadata?: Field | undefined;
  /** The holder that new labels and annotations go into, if the user has a template or one can be created. */
  readonly writableMetadata: Field | undefined;
  readonly placement: Placement | NoTemplate;
  /** Why `pod` is not the pod that Kueue will see. */
  readonly unknown?: FieldError | undefined;
  /** All its pods, also where each is queued by itself. */
  size(): Size;
  pod(): Pod;
  readonly exclusive?: (() => ExclusivePlacement | undefined) | undefined;
  /** The labels that the operator gives every pod of the set, as far as pod affinity commonly selects them. */
  readonly operatorLabels?: (() => Labels) | undefined;
}

/** What an operator adds to the pods of a template. */
export type OfOperator = Pick<PodSet, 'exclusive' | 'operatorLabels'>;

/** An object that a workload's pod sets come from. */
export interface Dependency extends Reference {
  readonly type: ResourceType;
}

/** An object that the operator creates, and that Kueue can queue by itself. */
export interface Child {
  readonly kind: WorkloadKind;
  /** Its template. */
  readonly root: Field;
  readonly podSets: readonly PodSet[];
  readonly replicas: () => Size;
}

/** By group and kind, as `typeKey` gives them. */
export type KindTable = ReadonlyMap<string, WorkloadKind>;

/** The rules of a `KueueRelease` that bear on the kinds. */
type KindRule =
  | 'lws-replica-limit'
  | 'ray-autoscaler'
  | 'ray-cluster-selector'
  | 'ray-redis-cleanup'
  | 'ray-sidecar-submitter'
  | 'ray-submitter-placement'
  | 'trainjob-count-from-runtime'
  | 'trainjob-runtime-patches'
  | 'trainjob-template-overrides';

/** What a kind may look at, besides the object. */
export interface KindContext {
  readonly inventory: Inventory;
  readonly kinds: KindTable;
  readonly release: { has(rule: KindRule): boolean };
}

export interface WorkloadKind extends ResourceType {
  /**
   * Its name in Kueue's `integrations.frameworks`. It is `pod` where Kueue knows only the pods, and undefined where
   * the operator makes the Workload itself.
   */
  readonly integration: string | undefined;
  /** The version that the integration watches, where another operator serves the same kind in another. */
  readonly watchedVersion?: string;
  /** The integration of an object between it and its pods, which has its labels too. */
  readonly through?: string;
  /** It comes from a WorkloadKind of the user's. */
  readonly isDeclared?: true;
  /** The object whose labels Kueue reads, if not the resource itself. */
  readonly queuedObject?: Path;
  /** Whether metadata is lifted from the pod templates to the queued object. */
  readonly lifts: boolean;
  /** The API server gives a Job without labels those of its pod template. */
  readonly inheritsLabels?: 'if-unlabelled' | 'always' | undefined;
  /** `always`: each pod is a Workload. `if-unlabelled`: so it is when only the template has the queue label. */
  readonly queuedAsPods?: 'always' | 'if-unlabelled';
  /** Kueue's pod integration does the work for this kind, and is on whenever this kind's is. */
  readonly servesPods?: true;
  /** Its pod sets are steps, which need not run together. */
  readonly podsRunInTurn?: true;
  /** The templates are shared or immutable, or serve pods that are queued one by one: flavors only on request. */
  readonly flavorsOnRequestOnly?: true;
  /** Its operator gives containers requests and limits that `pod` lacks, so nothing follows from their absence. */
  readonly addsResources?: true;
  /** Quantities are stored rounded up to a thousandth. */
  readonly roundsQuantities?: true;
  /** Kueue merges its own labels into the templates as it starts the job, and fails on another value. */
  readonly mergesLabels: boolean;
  /** The operator, not Go's map order, decides between flavors that disagree. */
  readonly definesFlavorWinner?: true;
  readonly supportsElastic?: true;
  /** The field that turns Ray's autoscaler on. */
  readonly autoscaling?: Path;
  /** The field with which Kueue holds and starts it. */
  readonly suspend?: Path;
  /** The field with which the user keeps the operator from making a Workload. */
  readonly pause?: Path;
  /** The number of Workloads, where Kueue makes one for each replica of all its pod sets. */
  readonly replicas?: Path;
  /** A PriorityClass that comes before the pod sets' own. */
  readonly priorityClass?: Path;
  /** In an export: the true conditions, or the values of a field, that say that it has ended for good. */
  readonly finished?:
    { readonly conditions: readonly string[] } | { readonly at: Path; readonly is: readonly string[] };
  podSets(root: Field, context: KindContext): readonly PodSet[];
  children?(root: Field, context: KindContext): readonly Child[];
  /** Whether it has no pods as it stands, so that Kueue makes no Workload. */
  isIdle?(root: Field): boolean;
  dependency?(root: Field): Dependency | undefined;
  /** The queue that the operator's own webhook gives an object without a queue label. */
  defaultQueue?(inventory: Inventory): string | undefined;
  /** Why Kueue's webhook or the operator will not run it from a queue. */
  refusals?(root: Field, context: KindContext): readonly FieldError[];
  /** Why the operator will not run it, however it is queued. */
  operatorRefusals?(root: Field, context: KindContext): readonly FieldError[];
}

export const ONE_POD: Size = { count: 1, because: 'always one' };

/** A count that a field gives. */
export function sizeFrom(field: Field, fallback: number): Size {
  const count = field.count();
  if (count === undefined) return { count: fallback, because: `${field.key} is not set` };
  return { count, because: `${field.key}: ${count}`, at: field };
}

/** The pod set of a PodTemplateSpec. */
export function templatePodSet(
  name: string,
  template: Field,
  size: () => Size,
  { exclusive, operatorLabels }: OfOperator = {},
): PodSet {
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
    exclusive,
    operatorLabels,
  };
}

/** Stands for pods of which nothing but `metadata` is known. */
export function unknownPodSet(
  name: string,
  metadata: readonly Field[],
  why: FieldError & { readonly remedy: string },
): PodSet {
  return {
    name,
    at: why.at,
    metadata,
    writableMetadata: undefined,
    placement: { why: why.message, remedy: why.remedy },
    unknown: why,
    size: () => ({ count: 1, because: why.message }),
    pod: () => podOf(why.at, []),
  };
}

export function hasTemplate(placement: Placement | NoTemplate): placement is Placement {
  return 'spec' in placement;
}
