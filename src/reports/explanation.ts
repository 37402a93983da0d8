import type { Edit } from '../engine/edit';
import { describePlace, placeOf } from '../engine/places';
import type { Container } from '../k8s/pod';
import type { Admission } from '../kueue/admission';
import type { QueueFlavor } from '../kueue/cluster/queue';
import {
  type FlavorAttempt,
  type PodSetAssignment,
  type ResourceGroupAssignment,
  usageAt,
} from '../kueue/scheduler/assignment';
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
  { flavor, reason, possible }: FlavorAttempt,
  { resources }: ResourceGroupAssignment,
  chosen: QueueFlavor | undefined,
): string {
  const ceilings = resources.flatMap((name) => {
    const ceiling = flavor.ceilings.get(name);
    return ceiling === undefined ? [] : [`${name} ${describeCeiling(ceiling)}`];
  });
  if (reason !== undefined) return `${possible ? 'unsure  ' : 'out     '} ${flavor.name}: ${reason.message}`;
  return `${flavor === chosen ? 'chosen  ' : 'possible'} ${flavor.name}: gives at most ${ceilings.join(', ')}`;
}

export function podSetLines({ verdict }: Admission, podSet: PodSetAssignment): string[] {
  const { demand, perPod, uncovered, resourceGroups } = podSet;
  const { count, because, minCount } = demand.size;
  const admitted = verdict === 'inadmissible' ? count : podSet.count;
  return [
    `pods: ${count} (${because})${minCount === undefined ? '' : `, or as few as ${minCount}`}${admitted === count ? '' : `; ${admitted} fit`}`,
    `each: ${formatAmounts(perPod) || 'nothing'}`,
    ...sourceLines(demand).map((line) => `  ${line}`),
    `total: ${formatAmounts(usageAt(perPod, admitted)) || 'nothing'}`,
    ...uncovered.map((name) => `no flavor covers ${name}`),
    ...resourceGroups.flatMap((group) => [
      `flavors for ${group.resources.join(', ')}:`,
      ...group.attempts.map(
        (attempt) => `  ${flavorLine(attempt, group, verdict === 'inadmissible' ? undefined : group.flavor)}`,
      ),
    ]),
  ];
}

export function editLine(edit: Edit): string {
  const value = emitFlow(fromData(edit.value), { json: false });
  return `${edit.op === 'set' ? `set ${edit.at.pathText} to ${value}` : `add ${value} to ${edit.at.pathText}`} (${edit.because})`;
}
