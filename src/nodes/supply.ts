import { type Pod, readPod } from '../k8s/pod';
import type { LabelLookup } from '../k8s/selector';
import { Field, type FieldError, isUnquoted } from '../resource/field';
import type { Inventory } from '../resource/inventory';
import { TYPES } from '../resource/known-types';
import type { Resource } from '../resource/resource';
import { remembered } from '../support/collections';
import { withDaemons, withDaemonTolerations } from './daemons';
import { type Node, type NodeState, readNode } from './node';
import { nodesOf, readNodeGroup } from './node-group';
import { pendingPod, type PendingPod } from './pending-pod';

/** How many nodes of all NodeGroups together get a name and domains of their own. */
export const MAX_LISTED_NODES = 100_000;

function byIdentity(left: Resource, right: Resource): number {
  return `${left.namespace}/${left.name}` < `${right.namespace}/${right.name}` ? -1 : 1;
}

/** The Nodes and NodeGroups that were supplied, idle but for their DaemonSets. */
export class NodeSupply {
  readonly nodes: readonly Node[];
  /** Whether anything describes nodes, if only a NodeGroup of none. */
  readonly isSupplied: boolean;
  /** Whether some nodes are only counted, so that what turns on their domains is not known. */
  readonly isAbridged: boolean;
  readonly daemons: readonly PendingPod[];
  /** With any of these, nothing may be concluded from the nodes. */
  readonly errors: FieldError[] = [];
  private readonly inventory: Inventory;
  private readonly namespaces = new Map<string | undefined, LabelLookup>();
  private readonly perNodeLabels = new Map<string, boolean>();

  /** `create` does to a pod what the API server does. */
  constructor(inventory: Inventory, create: (pod: Pod) => Pod) {
    this.inventory = inventory;
    const states = new Map<string, NodeState>();
    const single = inventory.all(TYPES.node).flatMap((each) => this.read(each, (root) => readNode(root, states)));
    const groups = inventory.all(TYPES.nodeGroup).map((each) => this.keep(readNodeGroup(Field.of(each))));
    const total = groups.reduce((sum, { count }) => sum + count, 0);
    const limit = total <= MAX_LISTED_NODES ? total : Math.ceil(MAX_LISTED_NODES / groups.length);
    this.isSupplied = single.length + groups.length > 0;
    this.isAbridged = groups.some(({ count }) => count > limit);
    this.daemons = (this.isSupplied ? inventory.all(TYPES.daemonSet) : []).toSorted(byIdentity).map((each) =>
      this.read(each, (root) => {
        const template = root.at('spec', 'template');
        const labels = template.at('metadata', 'labels').strings();
        return withDaemonTolerations(pendingPod(each.name, create(readPod(template.at('spec'))), labels));
      }),
    );
    const listed = this.errors.length > 0 ? [] : single.concat(...groups.map((group) => nodesOf(group, limit)));
    this.nodes = withDaemons(listed, this.daemons);
  }

  readonly namespaceLabels = (namespace: string | undefined): LabelLookup =>
    remembered(this.namespaces, namespace, () => {
      const { resource } = this.inventory.find(TYPES.namespace, namespace ?? '');
      const labels = resource && Field.of(resource).at('metadata', 'labels').strings();
      return new Map(labels).set('kubernetes.io/metadata.name', namespace ?? '');
    });

  /** Whether no two nodes share a value of the label, as with the hostname. */
  isPerNode(label: string): boolean {
    return remembered(this.perNodeLabels, label, () => {
      const values = this.nodes.flatMap(({ labels }) => labels.get(label) ?? []);
      return new Set(values).size === values.length;
    });
  }

  private read<T>(resource: Resource, reader: (root: Field) => T): T {
    return this.keep(Field.of(resource).read(reader));
  }

  private keep<T>({ value, errors }: { value: T; errors: readonly FieldError[] }): T {
    this.errors.push(...errors.filter((error) => !isUnquoted(error)));
    return value;
  }
}
