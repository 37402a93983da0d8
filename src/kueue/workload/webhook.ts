import { ELASTIC_JOB, MAX_EXEC_TIME } from '../../k8s/kueue-keys';
import { isDnsSubdomain } from '../../k8s/metadata';
import { parseInteger } from '../../k8s/selector';
import type { Workload } from '../../kinds/workload';
import type { FieldError } from '../../resource/field';
import { isPlaceholder } from '../../resource/placeholder';
import { quote } from '../../support/wording';
import { isIssueCode, type Issue } from '../issue';
import type { Cluster } from '../cluster/cluster';
import { annotationRefusals } from './annotation-refusals';
import type { Membership } from './membership';
import { NEWEST_RELEASE } from '../release';
import { requestRefusals } from './topology-refusals';
import { topologyAnnotations } from './topology-request';

const MAX_POD_SETS = 18;

/** Kueue's `ValidateJobOnCreate`. */
function metadataRefusals({ kind, resource }: Workload, membership: Membership): FieldError[] {
  const refusals: FieldError[] = [];
  const { queueName, at } = membership;
  if (queueName !== undefined && !isDnsSubdomain(queueName) && !isPlaceholder(queueName)) {
    refusals.push({
      at,
      message: `${quote(queueName)} cannot be the name of a queue`,
      remedy: 'Use the lower-case name of a LocalQueue.',
    });
  }
  const time = kind.servesPods === true ? undefined : membership.entry('labels', MAX_EXEC_TIME);
  const seconds = time?.string() ?? '';
  if (time !== undefined && !isPlaceholder(seconds) && (parseInteger(seconds) ?? 0n) <= 0n) {
    refusals.push({
      at: time,
      message: `the time limit ${quote(seconds)} is not a number above 0`,
      remedy: 'Give it in seconds.',
    });
  }
  const elastic = membership.entry('annotations', ELASTIC_JOB);
  if (elastic?.string() === 'true' && kind.supportsElastic !== true) {
    refusals.push({
      at: elastic,
      message: `a ${resource.kind} cannot be an elastic job`,
      remedy: 'Remove the annotation.',
    });
  }
  return refusals;
}

/** What the Workload's own schema refuses. */
function podSetRefusals({ podSets, root }: Workload): FieldError[] {
  const at = root.at('spec');
  if (podSets.length === 0) {
    return [{ at, message: 'it has no pods to queue', remedy: 'Check the names of the fields under spec.' }];
  }
  if (podSets.length > MAX_POD_SETS) {
    return [
      {
        at,
        message: `it has ${podSets.length} pod sets, and Kueue takes ${MAX_POD_SETS}`,
        remedy: 'Merge groups, or split the job.',
      },
    ];
  }
  const twin = podSets.find(({ name }, index) => podSets.findIndex((other) => other.name === name) < index);
  return twin === undefined
    ? []
    : [{ at: twin.at, message: `two pod sets are named ${quote(twin.name)}`, remedy: 'Rename one.' }];
}

function refusalIssue({ code, at, message, remedy }: FieldError): Issue {
  return { code: isIssueCode(code) ? code : 'workload-refused', effect: 'refuses', at, message, remedy };
}

/** Why Kueue's webhook or the workload's operator will not have it queued. */
export function findRefusals(workload: Workload, membership: Membership, cluster: Cluster): Issue[] {
  const own = [...(workload.kind.refusals?.(workload.root, cluster) ?? []), ...annotationRefusals(workload)];
  const shape = own.length > 0 ? own : podSetRefusals(workload);
  if (workload.kind.integration === undefined) return shape.map(refusalIssue);
  const topology = workload.podSets.flatMap((podSet) => {
    const annotations = topologyAnnotations(podSet, NEWEST_RELEASE);
    return annotations === undefined ? [] : requestRefusals({ podSet, annotations }, NEWEST_RELEASE);
  });
  return [...metadataRefusals(workload, membership), ...shape, ...topology].map(refusalIssue);
}
