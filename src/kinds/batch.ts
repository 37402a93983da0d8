import { COMPLETIONS_EQUAL_PARALLELISM, ELASTIC_JOB, MIN_PARALLELISM } from '../k8s/kueue-keys';
import { parseInteger } from '../k8s/selector';
import type { Field, FieldError } from '../resource/field';
import { quote } from '../support/wording';
import { ONE_POD, type PodSet, type Size, sizeFrom, templatePodSet, type WorkloadKind } from './kind';

/** How many pods of a JobSpec run at once. */
export function jobSize(spec: Field): Size {
  const parallelism = sizeFrom(spec.at('parallelism'), 1);
  const completions = sizeFrom(spec.at('completions'), Infinity);
  return completions.count < parallelism.count ? completions : parallelism;
}

function annotation(job: Field, key: string): Field {
  return job.at('metadata', 'annotations', key);
}

function jobPodSets(job: Field): PodSet[] {
  const size = (): Size => {
    const minimum = parseInteger(annotation(job, MIN_PARALLELISM).name());
    const { count, because } = jobSize(job.at('spec'));
    return { count, because, minCount: minimum === undefined ? undefined : Number(minimum) };
  };
  return [templatePodSet('main', job.at('spec', 'template'), size)];
}

/** Kueue's `validatePartialAdmissionCreate`. */
function partialAdmissionRefusals(job: Field): FieldError[] {
  const at = annotation(job, MIN_PARALLELISM);
  const text = at.string();
  if (text === undefined) return [];
  if (annotation(job, ELASTIC_JOB).string() === 'true') {
    return [{ at, message: 'an elastic job cannot be admitted in part', remedy: 'Remove one of the two annotations.' }];
  }
  const { count } = jobSize(job.at('spec'));
  const minimum = parseInteger(text);
  if (minimum !== undefined && minimum > 0 && minimum < count) return [];
  const message = `the minimum parallelism must be above 0 and below the job's ${count} pods, but it is ${quote(text)}`;
  return [{ at, message, remedy: 'Correct the annotation, or remove it to have all pods admitted together.' }];
}

/** Kueue's `validateSyncCompletionCreate`. */
function completionsRefusals(job: Field): FieldError[] {
  const at = annotation(job, COMPLETIONS_EQUAL_PARALLELISM);
  const text = at.name();
  if (text === undefined || /^(?:0|f|F|false|False|FALSE)$/.test(text)) return [];
  const spec = job.at('spec');
  const suits =
    /^(?:1|t|T|true|True|TRUE)$/.test(text) &&
    spec.at('completionMode').string() === 'Indexed' &&
    (spec.at('parallelism').count() ?? 1) === (spec.at('completions').count() ?? 1);
  const message =
    'this annotation takes "true" or "false", and "true" only on an Indexed Job whose completions equal its parallelism';
  return suits ? [] : [{ at, message, remedy: 'Correct the Job, or remove the annotation.' }];
}

function jobRefusals(job: Field): FieldError[] {
  return [...partialAdmissionRefusals(job), ...completionsRefusals(job)];
}

const asJob = { integration: 'batch/job', roundsQuantities: true, mergesLabels: true, supportsElastic: true } as const;

export const job: WorkloadKind = {
  ...asJob,
  group: 'batch',
  kind: 'Job',
  lifts: true,
  inheritsLabels: 'if-unlabelled',
  suspend: ['spec', 'suspend'],
  podSets: jobPodSets,
  refusals: jobRefusals,
};

export const cronJob: WorkloadKind = {
  ...asJob,
  group: 'batch',
  kind: 'CronJob',
  queuedObject: ['spec', 'jobTemplate'],
  lifts: true,
  inheritsLabels: 'if-unlabelled',
  podSets: (root) => jobPodSets(root.at('spec', 'jobTemplate')),
  refusals: (root) => jobRefusals(root.at('spec', 'jobTemplate')),
};

/** Its controller makes a Job without labels, so only the pod template's reach Kueue. */
export const snapshotJob: WorkloadKind = {
  ...asJob,
  group: 'nvidia.com',
  kind: 'SnapshotJob',
  lifts: false,
  inheritsLabels: 'always',
  flavorsOnRequestOnly: true,
  podSets: (root) => [templatePodSet('main', root.at('spec', 'podTemplate'), () => ONE_POD)],
};

export function replicatedJobSize(replicas: Size, perJob: Size): Size {
  return {
    count: replicas.count * perJob.count,
    because: replicas.count === 1 ? perJob.because : `${replicas.count} replicas × ${perJob.count} pods`,
  };
}

export const jobSet: WorkloadKind = {
  group: 'jobset.x-k8s.io',
  kind: 'JobSet',
  integration: 'jobset.x-k8s.io/jobset',
  lifts: true,
  mergesLabels: true,
  suspend: ['spec', 'suspend'],
  podSets: (root) =>
    root
      .at('spec', 'replicatedJobs')
      .items()
      .map((replicated) => {
        const spec = replicated.at('template', 'spec');
        const size = (): Size => replicatedJobSize(sizeFrom(replicated.at('replicas'), 1), jobSize(spec));
        return templatePodSet(replicated.at('name').string() ?? '', spec.at('template'), size);
      }),
};
