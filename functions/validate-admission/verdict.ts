import type { Prediction } from '../../src/engine/report-data';
import type { PodSetReport, WorkloadReport } from '../../src/engine/report-types';
import type { Admission, Kueue } from '../../src/kueue/admission';
import { usageAt } from '../../src/kueue/scheduler/assignment';
import type { Demand } from '../../src/kueue/workload/demand';
import { formatQuantity } from '../../src/resource/quantity';
import { queueTreeOf } from './queue-tree';

function podSetReport(
  { requests, assignment, verdict, queue }: Admission,
  demand: Demand,
  index: number,
): PodSetReport {
  const request = requests?.[index];
  const decided = verdict === 'inadmissible' || assignment?.failure !== undefined ? undefined : assignment;
  const count = decided?.counts[index] ?? demand.size.count;
  // Kueue records only what it has charged to a flavor.
  const isCharged = (name: string): boolean => decided === undefined || queue?.groupOf.has(name) === true;
  const usage = [...usageAt(request?.perPod ?? demand.perPod, count)]
    .filter(([name]) => isCharged(name))
    .map(([name, amount]) => [name, formatQuantity(name, amount)] as const);
  const flavors: [string, string][] = [];
  const candidates: [string, string[]][] = [];
  for (const [group, { resources, options }] of (request?.needs ?? []).entries()) {
    const chosen = decided?.chosen[index]?.[group];
    for (const name of resources) {
      if (chosen !== undefined) flavors.push([name, chosen.name]);
      candidates.push([name, options.filter(({ possible }) => possible).map(({ flavor }) => flavor.name)]);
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
  const podSets = admission.demands.map((demand, index) => podSetReport(admission, demand, index));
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
