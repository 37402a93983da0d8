import type { Cluster } from '../cluster/cluster';
import type { Queue } from '../cluster/queue';
import type { Assignment } from '../scheduler/assignment';
import { assignFlavors } from '../scheduler/flavor-assigner';
import type { Demand } from '../workload/demand';

export interface TopologyAssignment {
  readonly levels: readonly string[];
  readonly domains: readonly { readonly values: readonly string[]; readonly count: number }[];
}

/** The flavor search of a workload that is to run. */
export function assignOnNodes(demands: readonly Demand[], queue: Queue, cluster: Cluster): Assignment {
  return assignFlavors(demands, queue, cluster);
}
