import type { Field } from '../../resource/field';
import { formatQuantity } from '../../resource/quantity';
import { didYouMean } from '../../support/nearest';
import { quote } from '../../support/wording';
import type { Queue } from '../cluster/queue';
import type { Issue } from '../issue';
import type { Demand } from '../workload/demand';
import { candidatesOf, type NoFit, type PodSetAssignment } from './assignment';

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

function describeDemand({ demand, perPod }: PodSetAssignment, count: number, resources: readonly string[]): string {
  const each = resources.map((name) => `${formatQuantity(name, perPod.get(name) ?? 0n)} ${name}`).join(', ');
  const because = count === demand.size.count ? demand.size.because : 'its minimum parallelism';
  const notes = demand.pod.containers.flatMap(({ name, note }) =>
    note === undefined ? [] : [`; container "${name}": ${note}`],
  );
  return `it asks for ${count} ${count === 1 ? 'pod' : 'pods'} (${because}) of ${each}${notes.join('')}`;
}

export function uncoveredIssue(assigned: PodSetAssignment, queue: Queue): Issue {
  const { demand, uncovered } = assigned;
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
      describeDemand(assigned, demand.size.count, uncovered),
      `the queue covers ${covered.join(', ') || 'nothing'}`,
    ],
  };
}

export function noFitIssue(noFit: NoFit, queue: Queue): Issue {
  if ('issue' in noFit) return noFit.issue;
  const { podSet, count, resources, reasons } = noFit;
  const { demand } = podSet;
  const subject = `pod set ${quote(demand.podSet.name)}`;
  const short = reasons.flatMap(([, reason]) => reason.resource ?? []);
  const bySelector = reasons.every(([, reason]) => reason.at?.parent?.key === 'nodeSelector');
  const place =
    short[0] === undefined
      ? reasons.find(([, reason]) => reason.at !== undefined)?.[1].at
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
              podSet,
              count,
              resources.filter((name) => short.includes(name)),
            ),
          ]
        : []),
      ...reasons.map(([flavor, reason]) => `flavor ${quote(flavor.name)}: ${reason.message}`),
    ],
  };
}

/** A pod set that fits nowhere even by itself, so that nothing that was not supplied can help it. */
export function certainNoFit(podSets: readonly PodSetAssignment[]): NoFit | undefined {
  for (const podSet of podSets) {
    const group = podSet.resourceGroups.find((each) => candidatesOf(each).length === 0);
    if (group === undefined) continue;
    const reasons = group.attempts.flatMap(({ flavor, reason }) =>
      reason === undefined ? [] : [[flavor, reason] as const],
    );
    const { count, minCount } = podSet.demand.size;
    const name = podSet.demand.topology?.group;
    const partners = podSets.filter(
      (other) => other !== podSet && name !== undefined && other.demand.topology?.group === name,
    );
    return { podSet, partners, count: minCount ?? count, resources: group.resources, reasons };
  }
  return undefined;
}
