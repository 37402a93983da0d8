import type { Field } from '../../resource/field';
import { formatQuantity } from '../../resource/quantity';
import { didYouMean } from '../../support/nearest';
import { quote } from '../../support/wording';
import type { Queue } from '../cluster/queue';
import type { Issue } from '../issue';
import type { Demand } from '../workload/demand';
import type { Failure, Request } from './assignment';

/** Puts a failed flavor search into words. */

/** The request or limit that a user would lower: the largest one. */
function requestField({ pod, podSet }: Demand, resource: string): Field {
  const holders = [...pod.containers, ...pod.initContainers].filter(({ requests }) => requests.has(resource));
  const [largest] = holders.sort((a, b) => Number((b.requests.get(resource) ?? 0n) - (a.requests.get(resource) ?? 0n)));
  if (largest === undefined || largest.at.resource !== podSet.at.resource) return podSet.at;
  if (largest.at.key !== 'resources' && largest.at.key !== 'resourcesPerNode') return largest.at;
  return (
    ['requests', 'limits'].map((side) => largest.at.at(side, resource)).find((field) => field.exists) ?? largest.at
  );
}

function describeDemand({ demand, perPod }: Request, count: number, resources: readonly string[]): string {
  const each = resources.map((name) => `${formatQuantity(name, perPod.get(name) ?? 0n)} ${name}`).join(', ');
  const because = count === demand.size.count ? demand.size.because : 'its minimum parallelism';
  const notes = demand.pod.containers.flatMap(({ name, note }) =>
    note === undefined ? [] : [`; container "${name}": ${note}`],
  );
  return `it asks for ${count} ${count === 1 ? 'pod' : 'pods'} (${because}) of ${each}${notes.join('')}`;
}

export function uncoveredIssue(request: Request, queue: Queue): Issue {
  const { demand, uncovered } = request;
  const [first = ''] = uncovered;
  const covered = [...queue.groupOf.keys()];
  return {
    code: 'resource-not-covered',
    effect: 'refuses',
    at: requestField(demand, first),
    message:
      `pod set ${quote(demand.podSet.name)} requests ${uncovered.join(', ')}, for which ClusterQueue ` +
      `${quote(queue.spec.name)} has no quota${didYouMean(first, covered)}`,
    details: [
      describeDemand(request, demand.size.count, uncovered),
      `the queue covers ${covered.join(', ') || 'nothing'}`,
    ],
  };
}

export function failureIssue({ request, count, need, reasons }: Failure, queue: Queue): Issue {
  const { demand } = request;
  const subject = `pod set ${quote(demand.podSet.name)}`;
  if (need === undefined) {
    return {
      code: 'no-matching-flavor',
      effect: 'refuses',
      at: demand.topology?.at ?? demand.podSet.at,
      message: `${subject} is scheduled by topology, which takes exactly one flavor that has a topology`,
      remedy: "Have it request resources from just one of the queue's resource groups.",
    };
  }
  const short = reasons.flatMap(([, misfit]) => misfit.resource ?? []);
  const bySelector = reasons.every(([, misfit]) => misfit.at?.parent?.key === 'nodeSelector');
  const place =
    short[0] === undefined
      ? reasons.find(([, misfit]) => misfit.at !== undefined)?.[1].at
      : requestField(demand, short[0]);
  return {
    code: short.length > 0 ? 'exceeds-quota' : bySelector ? 'node-selector-conflict' : 'no-matching-flavor',
    effect: 'refuses',
    at: place?.resource === demand.podSet.at.resource ? place : demand.podSet.at,
    message: `${subject} fits no flavor of ClusterQueue ${quote(queue.spec.name)}, even on an idle cluster`,
    details: [
      ...(short.length > 0
        ? [
            describeDemand(
              request,
              count,
              need.resources.filter((name) => short.includes(name)),
            ),
          ]
        : []),
      ...reasons.map(([flavor, misfit]) => `flavor ${quote(flavor.name)}: ${misfit.reason}`),
    ],
  };
}

/** A pod set that fits nowhere even by itself, so that nothing out of sight can help it. */
export function certainFailure(requests: readonly Request[]): Failure | undefined {
  for (const request of requests) {
    const need = request.needs.find(({ options }) => !options.some((option) => option.possible));
    if (need === undefined) continue;
    const reasons = need.options.flatMap(({ flavor, misfit }) =>
      misfit === undefined ? [] : [[flavor, misfit] as const],
    );
    return { request, count: request.demand.size.minCount ?? request.demand.size.count, need, reasons };
  }
  return undefined;
}
