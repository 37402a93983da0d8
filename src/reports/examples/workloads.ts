import { complete, example, type Examples, indent, job, jobSet, object, QUEUED, QUEUES, template } from './example';

/** Of what is wrong with a workload, whatever its queue gives. */
export const WORKLOAD_EXAMPLES: Examples = {
  'queue-name-as-annotation': example([job({ metadata: ['annotations: {kueue.x-k8s.io/queue-name: team}'] })]),
  'queued-pod-by-pod': example([jobSet({ workers: { podMetadata: [QUEUED] } })]),
  'queue-label-ignored': example([
    object(
      'batch/v1',
      'CronJob',
      'ml/nightly',
      ['schedule: 0 2 * * *', 'jobTemplate:', '  spec:', ...indent(template(), '    ')],
      [QUEUED],
    ),
  ]),
  'not-managed': example([object('batch/v1', 'Job', 'kube-system/train', template(), [QUEUED])]),
  'suspend-set': example([job({ spec: ['suspend: true'] })]),
  'pod-template-file': example([
    object(
      'spark.apache.org/v1',
      'SparkApplication',
      'ml/etl',
      ['sparkConf: {spark.kubernetes.driver.podTemplateFile: pod.yaml}'],
      [QUEUED],
    ),
  ]),
  'workload-refused': example([job({ metadata: ['labels: {kueue.x-k8s.io/queue-name: Team_A}'] })]),
  'requests-exceed-limits': example([job({ resources: 'requests: {cpu: 4}, limits: {cpu: 2}' })]),
  'limit-range-violated': example([
    job(),
    object('v1', 'LimitRange', 'ml/bounds', ['limits: [{type: Container, min: {cpu: 2}}]']),
  ]),
  'admission-gated': example([
    job({ metadata: [QUEUED, 'annotations: {kueue.x-k8s.io/admission-gated-by: example.com/budget}'] }),
  ]),
  'template-label-conflict': example([job({ podMetadata: ['labels: {kueue.x-k8s.io/podset: workers}'] }), ...QUEUES]),
  'unknown-kueue-key': example([job({ metadata: ['labels: {kueue.x-k8s.io/queue-nane: team}'] })]),
  'misplaced-kueue-key': example([
    job({ metadata: [QUEUED, 'annotations: {kueue.x-k8s.io/podset-required-topology: rack}'] }),
  ]),
  'claim-not-supported': complete([
    job({ pod: ['resourceClaims: [{name: gpu, resourceClaimName: shared-gpu}]'] }),
    ...QUEUES,
  ]),
};
