/** The labels and annotations that Kueue reads and writes. */
export const KUEUE_PREFIX = 'kueue.x-k8s.io/';

export const QUEUE_NAME = 'kueue.x-k8s.io/queue-name';
export const PRIORITY_CLASS = 'kueue.x-k8s.io/priority-class';
export const MAX_EXEC_TIME = 'kueue.x-k8s.io/max-exec-time-seconds';
export const ADMISSION_GATED_BY = 'kueue.x-k8s.io/admission-gated-by';
export const PREBUILT_WORKLOAD = 'kueue.x-k8s.io/prebuilt-workload-name';
export const ELASTIC_JOB = 'kueue.x-k8s.io/elastic-job';
export const MIN_PARALLELISM = 'kueue.x-k8s.io/job-min-parallelism';
export const COMPLETIONS_EQUAL_PARALLELISM = 'kueue.x-k8s.io/job-completions-equal-parallelism';
export const POD_GROUP_NAME = 'kueue.x-k8s.io/pod-group-name';
export const POD_SET_LABEL = 'kueue.x-k8s.io/podset';
export const LOCAL_QUEUE_LABEL = 'kueue.x-k8s.io/local-queue-name';
export const CLUSTER_QUEUE_LABEL = 'kueue.x-k8s.io/cluster-queue-name';
export const WORKLOAD_ANNOTATION = 'kueue.x-k8s.io/workload';

/** Those that Kueue reads on the parent, and that mean the same there as on a pod template. */
export const PARENT_KEYS = {
  labels: [QUEUE_NAME, PRIORITY_CLASS, MAX_EXEC_TIME],
  annotations: [ADMISSION_GATED_BY],
} as const satisfies Record<string, readonly string[]>;

/** Go's `strconv.ParseBool`, with which Kueue reads most of its flags. */
export function parseBoolean(text = ''): boolean | undefined {
  if (/^(?:1|t|T|true|True|TRUE)$/.test(text)) return true;
  return /^(?:0|f|F|false|False|FALSE)$/.test(text) ? false : undefined;
}
