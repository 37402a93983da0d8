/** The labels and annotations that Kueue reads and writes. */
export const KUEUE_PREFIX = 'kueue.x-k8s.io/';

export const QUEUE_NAME = `${KUEUE_PREFIX}queue-name`;
export const PRIORITY_CLASS = `${KUEUE_PREFIX}priority-class`;
export const MAX_EXEC_TIME = `${KUEUE_PREFIX}max-exec-time-seconds`;
export const ADMISSION_GATED_BY = `${KUEUE_PREFIX}admission-gated-by`;
export const PREBUILT_WORKLOAD = `${KUEUE_PREFIX}prebuilt-workload-name`;
export const ELASTIC_JOB = `${KUEUE_PREFIX}elastic-job`;
export const MIN_PARALLELISM = `${KUEUE_PREFIX}job-min-parallelism`;
export const COMPLETIONS_EQUAL_PARALLELISM = `${KUEUE_PREFIX}job-completions-equal-parallelism`;
export const POD_GROUP_NAME = `${KUEUE_PREFIX}pod-group-name`;

/** Those that Kueue reads on the parent, and that mean the same there as on a pod template. */
export const PARENT_KEYS = {
  labels: [QUEUE_NAME, PRIORITY_CLASS, MAX_EXEC_TIME],
  annotations: [ADMISSION_GATED_BY],
} as const satisfies Record<string, readonly string[]>;
