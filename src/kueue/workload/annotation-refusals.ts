import { COMPLETIONS_EQUAL_PARALLELISM, ELASTIC_JOB, MIN_PARALLELISM } from '../../k8s/kueue-keys';
import { parseInteger } from '../../k8s/selector';
import { jobSize } from '../../kinds/batch';
import type { Workload } from '../../kinds/workload';
import type { Field, FieldError } from '../../resource/field';
import { quote } from '../../support/wording';

function annotation(job: Field, key: string): Field {
  return job.at('metadata', 'annotations', key);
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

export function annotationRefusals({ kind, root, parent }: Workload): FieldError[] {
  if (kind.group === 'batch') return jobRefusals(parent.parent ?? root);
  const at = kind.autoscaling && root.in(kind.autoscaling);
  if (at?.boolean() !== true || annotation(root, ELASTIC_JOB).string() === 'true') return [];
  const remedy = `Add the annotation ${ELASTIC_JOB}: "true", or turn autoscaling off.`;
  return [{ at, message: 'a queued Ray cluster can autoscale only as an elastic job', remedy }];
}
