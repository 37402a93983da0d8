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

const BY_TYPE = new Map(WORKLOAD_KINDS.map((kind) => [typeKey(kind), kind]));

/** `type` is a group and kind, as `typeKey` gives them. */
export function workloadKindOf(type: string): WorkloadKind | undefined {
  return BY_TYPE.get(type);
}
