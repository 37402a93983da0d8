import { metadataFaults } from '../../k8s/metadata';
import { repeats } from '../../k8s/repeats';
import type { Field, FieldError } from '../../resource/field';
import { isPlaceholder } from '../../resource/placeholder';
import { flatMap, joined, NONE } from '../../support/collections';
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

/** On nodes, since this runs for every queued pod template. */
function repeatErrors(holder: Field, lists: ListKeys): FieldError[] {
  const { node } = holder;
  return flatMap(node?.kind === 'mapping' ? node.keys : [], (name): readonly FieldError[] => {
    const keys = lists.get(name);
    const list = keys && get(node, name);
    if (keys === undefined || list?.kind !== 'sequence' || list.items.length < 2) return NONE;
    return repeats(holder.at(name).items(), (item) => identity(item.node, keys)).map((at) => ({
      at,
      message: `a Workload cannot have ${quote(identity(at.node, keys) ?? '')} twice in ${name}`,
      remedy: 'Remove one of the two.',
    }));
  });
}

function reservedErrors(holder: Field, maps: readonly string[]): FieldError[] {
  const resources = get(holder.node, 'resources');
  return flatMap(maps, (map) => {
    if (get(get(resources, map), 'pods') === undefined) return NONE;
    const message = 'Kueue keeps the resource "pods" for its own count of pods';
    const remedy = 'Remove it: a ClusterQueue that covers "pods" counts them by itself.';
    return [{ at: holder.at('resources', map, 'pods'), message, remedy }];
  });
}

/** `fromJob`: Kueue makes the Workload, and later releases drop a repeated variable as they do. */
export function podSpecErrors(spec: Field, release: KueueRelease, fromJob: boolean): readonly FieldError[] {
  const everywhere = release.has('reserved-pods-everywhere');
  const reserved = everywhere ? ['requests', 'limits'] : ['requests'];
  const sanitizes = fromJob && release.isOn('SanitizePodSets');
  const ofContainers = flatMap(['containers', 'initContainers'], (list) => {
    if (get(spec.node, list)?.kind !== 'sequence') return NONE;
    const lists =
      sanitizes && (list === 'containers' || release.has('duplicate-env-init')) ? CONTAINER_LISTS : WITH_ENV;
    return flatMap(spec.at(list).items(), (each) => joined(repeatErrors(each, lists), reservedErrors(each, reserved)));
  });
  return joined(repeatErrors(spec, POD_LISTS), everywhere ? reservedErrors(spec, reserved) : undefined, ofContainers);
}

export function labelErrors(metadata: Field): FieldError[] {
  if (metadata.node === undefined) return [];
  const remedy =
    'Shorten it, or remove the characters that the message names. Free text belongs in the value of an annotation.';
  return metadata.read(metadataFaults).value.map((fault) => ({ ...fault, remedy }));
}
