import { metadataFaults } from '../../k8s/metadata';
import { repeats } from '../../k8s/repeats';
import type { Field, FieldError } from '../../resource/field';
import { isPlaceholder } from '../../resource/placeholder';
import { quote } from '../../support/wording';
import { get, type Node, textOf } from '../../yaml/node';
import type { KueueRelease } from '../release';

/** What a Workload's schema and webhook refuse in a pod template, though the job's own API may take it. */

/** Lists in which no two items may agree in these fields. */
type ListKeys = ReadonlyMap<string, readonly string[]>;

const POD_LISTS: ListKeys = new Map<string, readonly string[]>([
  ...['containers', 'initContainers', 'volumes', 'imagePullSecrets', 'resourceClaims', 'schedulingGates'].map(
    (list) => [list, ['name']] as const,
  ),
  ['hostAliases', ['ip']],
  ['topologySpreadConstraints', ['topologyKey', 'whenUnsatisfiable']],
]);

const CONTAINER_LISTS: ListKeys = new Map([
  ['ports', ['containerPort', 'protocol']],
  ['volumeMounts', ['mountPath']],
  ['volumeDevices', ['devicePath']],
]);

const WITH_ENV: ListKeys = new Map([...CONTAINER_LISTS, ['env', ['name']]]);

function identity(item: Node | undefined, keys: readonly string[]): string | undefined {
  const values = keys.map((key) => textOf(get(item, key)) ?? (key === 'protocol' ? 'TCP' : undefined));
  return values.some((value) => value === undefined || isPlaceholder(value)) ? undefined : values.join('/');
}

function repeatErrors(holder: Field, lists: ListKeys): FieldError[] {
  const errors: FieldError[] = [];
  const { node } = holder;
  if (node?.kind !== 'mapping') return errors;
  // On nodes, since this runs for every queued pod template.
  for (const [index, list] of node.values.entries()) {
    const name = node.keys[index] ?? '';
    const keys = list.kind === 'sequence' && list.items.length > 1 ? lists.get(name) : undefined;
    if (keys === undefined) continue;
    for (const at of repeats(holder.at(name).items(), (item) => identity(item.node, keys))) {
      const message = `a Workload cannot have ${quote(identity(at.node, keys) ?? '')} twice in ${name}`;
      errors.push({ at, message, remedy: 'Remove one of the two.' });
    }
  }
  return errors;
}

function reservedErrors(holder: Field, maps: readonly string[]): FieldError[] {
  const resources = get(holder.node, 'resources');
  return maps
    .filter((map) => get(get(resources, map), 'pods') !== undefined)
    .map((map) => ({
      at: holder.at('resources', map, 'pods'),
      message: 'Kueue keeps the resource "pods" for its own count of pods',
      remedy: 'Remove it: a ClusterQueue that covers "pods" counts them by itself.',
    }));
}

/** `fromJob`: Kueue makes the Workload, and later releases drop a repeated variable as they do. */
export function podSpecErrors(spec: Field, release: KueueRelease, fromJob: boolean): FieldError[] {
  const everywhere = release.has('reserved-pods-everywhere');
  const reserved = everywhere ? ['requests', 'limits'] : ['requests'];
  const sanitizes = fromJob && release.isOn('SanitizePodSets');
  const errors = [...repeatErrors(spec, POD_LISTS), ...(everywhere ? reservedErrors(spec, reserved) : [])];
  for (const list of ['containers', 'initContainers']) {
    if (get(spec.node, list)?.kind !== 'sequence') continue;
    const lists =
      sanitizes && (list === 'containers' || release.has('duplicate-env-init')) ? CONTAINER_LISTS : WITH_ENV;
    for (const container of spec.at(list).items()) {
      errors.push(...repeatErrors(container, lists), ...reservedErrors(container, reserved));
    }
  }
  return errors;
}

export function labelErrors(metadata: Field): FieldError[] {
  if (metadata.node === undefined) return [];
  const remedy =
    'Shorten it, or remove the characters that the message names. Free text belongs in the value of an annotation.';
  return metadata.read(metadataFaults).value.map((fault) => ({ ...fault, remedy }));
}
