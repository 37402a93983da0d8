import type { Inventory } from '../resource/inventory';
import { typeKey } from '../resource/resource';
import { apacheSparkApplication, apacheSparkCluster } from './apache-spark';
import { appWrapper } from './app-wrapper';
import { cronJob, job, jobSet, snapshotJob } from './batch';
import type { WorkloadKind } from './kind';
import { kubeflowKinds } from './kubeflow';
import { kubeflowSparkApplication } from './kubeflow-spark';
import { rayCluster, rayJob, rayService } from './ray';
import { deployment, leaderWorkerSet, pod, statefulSet } from './serving';
import { trainJob } from './train-job';

export const WORKLOAD_KINDS: readonly WorkloadKind[] = [
  job,
  cronJob,
  jobSet,
  ...kubeflowKinds,
  trainJob,
  rayCluster,
  rayJob,
  rayService,
  appWrapper,
  kubeflowSparkApplication,
  apacheSparkApplication,
  apacheSparkCluster,
  snapshotJob,
  pod,
  deployment,
  statefulSet,
  leaderWorkerSet,
];

/** By group and kind, as `typeKey` gives them. */
export type KindTable = ReadonlyMap<string, WorkloadKind>;

export const BUILT_IN_KINDS: KindTable = new Map(WORKLOAD_KINDS.map((kind) => [typeKey(kind), kind]));

/** The objects supplied, and the workload kinds among them. */
export interface Supplied {
  readonly inventory: Inventory;
  readonly kinds: KindTable;
}

export function suppliedBy(inventory: Inventory): Supplied {
  return { inventory, kinds: BUILT_IN_KINDS };
}
