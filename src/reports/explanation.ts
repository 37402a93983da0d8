import type { Edit } from '../engine/edit';
import { describePlace, placeOf } from '../engine/places';
import type { Container } from '../k8s/pod';
import type { Admission } from '../kueue/admission';
import type { QueueFlavor } from '../kueue/cluster/queue';
import { type Need, type Option, usageAt } from '../kueue/scheduler/assignment';
import { describeCeiling } from '../kueue/scheduler/flavor-fit';
import type { Demand } from '../kueue/workload/demand';
import type { Field } from '../resource/field';
import { formatAmounts, formatQuantity } from '../resource/quantity';
import { describeResource } from '../resource/resource';
import { fromData } from '../yaml/data';
import { emitFlow } from '../yaml/write/emit';

/** The lines of `explain`, as plain text. */

export function placeText(at: Field): string {
  const place = placeOf(at.resource, at.offset);
  return place === undefined ? '' : ` (${describePlace(place)})`;
}

export function queueLines({ membership, queue, workload }: Admission): string[] {
  if (membership === undefined) return [`none: Kueue is not known to manage this ${workload.resource.kind}`];
  const { queueName, by, at } = membership;
  const how = by === 'default' ? "the namespace's default" : `named by its ${by}`;
  const lines = [
    queueName === undefined
      ? 'none is named'
      : `LocalQueue "${queueName}", ${how}${by === 'default' ? '' : placeText(at)}`,
  ];
  if (queue === undefined) return lines;
  const { root, parent } = queue.spec;
  return [
    ...lines,
    `${describeResource(root.resource)}${parent === undefined ? '' : `, in cohort "${parent.name}"`}${placeText(root)}`,
  ];
}

function containerLine(role: string, container: Container, written: Container | undefined): string {
  const amounts = [...container.requests].map(([name, amount]) => {
    const fromLimit = written?.limits.get(name) === amount ? ' (its limit)' : " (a LimitRange's default)";
    return `${formatQuantity(name, amount)} ${name}${written?.requests.has(name) === true ? '' : fromLimit}`;
  });
  const note = container.note === undefined ? '' : `; ${container.note}`;
  return `${role} "${container.name}": ${amounts.join(', ') || 'no requests'}${note}${placeText(container.at)}`;
}

function sourceLines({ pod, written }: Demand): string[] {
  const initRole = ({ sidecar }: Container): string =>
    sidecar ? 'sidecar' : 'init container, which counts only where it needs more than the rest,';
  return [
    ...pod.initContainers.map((container, index) =>
      containerLine(initRole(container), container, written.initContainers[index]),
    ),
    ...pod.containers.map((container, index) => containerLine('container', container, written.containers[index])),
    ...(pod.resources === undefined
      ? []
      : [`pod-level requests, in place of the containers': ${formatAmounts(pod.resources.requests)}`]),
    ...(pod.overhead.size === 0 ? [] : [`overhead: ${formatAmounts(pod.overhead)}`]),
  ];
}

function flavorLine(
  { flavor, misfit, possible }: Option,
  { resources }: Need,
  chosen: QueueFlavor | undefined,
): string {
  const ceilings = resources.flatMap((name) => {
    const ceiling = flavor.ceilings.get(name);
    return ceiling === undefined ? [] : [`${name} ${describeCeiling(ceiling)}`];
  });
  if (misfit !== undefined) return `${possible ? 'unsure  ' : 'out     '} ${flavor.name}: ${misfit.reason}`;
  return `${flavor === chosen ? 'chosen  ' : 'possible'} ${flavor.name}: gives at most ${ceilings.join(', ')}`;
}

export function podSetLines({ requests, assignment, verdict }: Admission, demand: Demand, index: number): string[] {
  const request = requests?.[index];
  const perPod = request?.perPod ?? demand.perPod;
  const { count, because, minCount } = demand.size;
  const chosen = verdict === 'inadmissible' ? undefined : assignment?.chosen[index];
  const admitted = chosen === undefined ? count : (assignment?.counts[index] ?? count);
  return [
    `pods: ${count} (${because})${minCount === undefined ? '' : `, or as few as ${minCount}`}${admitted === count ? '' : `; ${admitted} fit`}`,
    `each: ${formatAmounts(perPod) || 'nothing'}`,
    ...sourceLines(demand).map((line) => `  ${line}`),
    `total: ${formatAmounts(usageAt(perPod, admitted)) || 'nothing'}`,
    ...(request?.uncovered ?? []).map((name) => `no flavor covers ${name}`),
    ...(request?.needs ?? []).flatMap((need, group) => [
      `flavors for ${need.resources.join(', ')}:`,
      ...need.options.map((option) => `  ${flavorLine(option, need, chosen?.[group])}`),
    ]),
  ];
}

export function editLine(edit: Edit): string {
  const value = emitFlow(fromData(edit.value), { json: false });
  return `${edit.op === 'set' ? `set ${edit.at.pathText} to ${value}` : `add ${value} to ${edit.at.pathText}`} (${edit.because})`;
}
