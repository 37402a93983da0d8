import type { ResourceType } from './resource';

export const KUEUE_GROUP = 'kueue.x-k8s.io';

/** The kinds that are read, other than the workload kinds. */
export const TYPES = {
  admissionCheck: { group: KUEUE_GROUP, kind: 'AdmissionCheck' },
  clusterQueue: { group: KUEUE_GROUP, kind: 'ClusterQueue' },
  cohort: { group: KUEUE_GROUP, kind: 'Cohort' },
  flavor: { group: KUEUE_GROUP, kind: 'ResourceFlavor' },
  localQueue: { group: KUEUE_GROUP, kind: 'LocalQueue' },
  topology: { group: KUEUE_GROUP, kind: 'Topology' },
  workload: { group: KUEUE_GROUP, kind: 'Workload' },
  workloadPriorityClass: { group: KUEUE_GROUP, kind: 'WorkloadPriorityClass' },
  configuration: { group: 'config.kueue.x-k8s.io', kind: 'Configuration' },
  configMap: { group: '', kind: 'ConfigMap' },
  limitRange: { group: '', kind: 'LimitRange' },
  namespace: { group: '', kind: 'Namespace' },
  podTemplate: { group: '', kind: 'PodTemplate' },
  priorityClass: { group: 'scheduling.k8s.io', kind: 'PriorityClass' },
  runtimeClass: { group: 'node.k8s.io', kind: 'RuntimeClass' },
  trainingRuntime: { group: 'trainer.kubeflow.org', kind: 'TrainingRuntime' },
  clusterTrainingRuntime: { group: 'trainer.kubeflow.org', kind: 'ClusterTrainingRuntime' },
  podSnapshot: { group: 'nvidia.com', kind: 'PodSnapshot' },
} as const satisfies Record<string, ResourceType>;
