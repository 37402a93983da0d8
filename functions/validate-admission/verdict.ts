import type { Prediction } from '../../src/engine/report-data';
import type { PodSetReport, WorkloadReport } from '../../src/engine/report-types';
import type { Admission, Kueue } from '../../src/kueue/admission';
import { candidatesOf, type PodSetAssignment, usageAt } from '../../src/kueue/scheduler/assignment';
import { formatQuantity } from '../../src/resource/quantity';
import { queueTreeOf } from './queue-tree';

function podSetReport({ assignment, verdict, queue }: Admission, podSet: PodSetAssignment): PodSetReport {
  const { demand, perPod, resourceGroups } = podSet;
  const decided = verdict !== 'inadmissible' && assignment !== undefined && assignment.noFit === undefined;
  const count = decided ? podSet.count : demand.size.count;
  // Kueue records only what it has charged to a flavor.
  const isCharged = (name: string): boolean => !decided || queue?.groupOf.has(name) === true;
  const usage = [...usageAt(perPod, count)]
    .filter(([name]) => isCharged(name))
    .map(([name, amount]) => [name, formatQuantity(name, amount)] as const);
  const flavors: [string, string][] = [];
  const candidates: [string, string[]][] = [];
  for (const group of resourceGroups) {
    for (const name of group.resources) {
      if (decided && group.flavor !== undefined) flavors.push([name, group.flavor.name]);
      candidates.push([name, candidatesOf(group).map((flavor) => flavor.name)]);
    }
  }
  return {
    name: demand.podSet.name,
    count,
    usage: Object.fromEntries(usage),
    flavors: Object.fromEntries(flavors),
    candidates: Object.fromEntries(candidates),
  };
}

export function workloadReport(admission: Admission): WorkloadReport {
  const podSets = admission.podSets.map((podSet) => podSetReport(admission, podSet));
  return { ...admission.workload.resource.ref, verdict: admission.verdict, podSets };
}

export function predictionOf(admissions: readonly Admission[], kueue: Kueue, kueueVersion: string): Prediction {
  return {
    kueueVersion,
    workloads: admissions.map((admission) => {
      const { podSets, ...report } = workloadReport(admission);
      return {
        resource: admission.workload.resource,
        entry: {
          ...report,
          localQueue: admission.membership?.queueName,
          clusterQueue: admission.queue?.spec.name,
          borrows: false,
          podSets: podSets.map((podSet) => ({ ...podSet, attempts: [] })),
        },
      };
    }),
    queueTree: () => queueTreeOf(kueue),
  };
}
