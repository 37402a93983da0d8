import { type Finding, finding } from '../../src/engine/finding';
import { fieldFindings } from '../../src/engine/findings/common';
import type { Kueue } from '../../src/kueue/admission';
import { checkedClusterQueue, checkedCohort, checkedFlavor, checkedLocalQueue } from '../../src/kueue/cluster/cluster';
import { type ClusterQueue, QUOTA_FIELDS } from '../../src/kueue/cluster/objects';
import { KUEUE_FINDINGS } from '../../src/kueue/findings';
import type { Issue } from '../../src/kueue/issue';
import { type Field, type FieldError, isUnquoted } from '../../src/resource/field';
import { TYPES } from '../../src/resource/known-types';
import { isPlaceholder } from '../../src/resource/placeholder';
import { canonicalSpelling } from '../../src/resource/quantity';
import type { Resource } from '../../src/resource/resource';
import { textOf } from '../../src/yaml/node';

export interface ObjectCheck {
  readonly issues: readonly Issue[];
  readonly findings: readonly Finding[];
}

function respelled(at: Field): Finding[] {
  const text = textOf(at.node);
  const amount = text === undefined || isPlaceholder(text) ? undefined : at.quantity();
  if (text === undefined || amount === undefined) return [];
  const stored = canonicalSpelling(text, amount);
  if (stored === text) return [];
  const message = `the server stores ${text} as ${stored}, so GitOps will see a difference that it cannot remove`;
  return [finding(KUEUE_FINDINGS['quota-respelled'], { at, message, remedy: `Write it as ${stored}.` })];
}

function respelledQuotas({ groups }: ClusterQueue): Finding[] {
  const quotas = groups.flatMap((group) => group.flavors.flatMap((flavor) => flavor.quotas));
  return quotas.flatMap(({ at }) => QUOTA_FIELDS.flatMap((key) => respelled(at.at(key))));
}

/** Checks one of Kueue's own objects, whether or not a workload uses it. */
export function checkQueueObject(resource: Resource, { cluster, queues }: Kueue): ObjectCheck | undefined {
  const check = (
    errors: readonly FieldError[],
    issues: readonly Issue[],
    findings: readonly Finding[] = [],
  ): ObjectCheck => ({
    // A stopped queue is stopped on purpose, and worth a word only to those who wait in it.
    issues: issues.filter(({ at, effect }) => at.resource === resource && effect !== 'holds'),
    findings: [...findings, ...fieldFindings(errors.filter(isUnquoted))],
  });
  if (resource.is(TYPES.clusterQueue)) {
    const { object, errors } = checkedClusterQueue(resource);
    return check(errors, queues.of(resource).issues, respelledQuotas(object));
  }
  if (resource.is(TYPES.localQueue)) {
    return check(checkedLocalQueue(resource).errors, queues.behind(resource).issues);
  }
  if (resource.is(TYPES.cohort)) {
    const { errors, issues } = checkedCohort(resource);
    return check(errors, [...issues, ...queues.cycleIssues(cluster.forest.cohorts.get(resource.name))]);
  }
  if (!resource.is(TYPES.flavor)) return undefined;
  const { object, errors, issues } = checkedFlavor(resource);
  const unresolved = object.topology && cluster.resolve(TYPES.topology, object.topology).issue;
  return check(errors, unresolved === undefined ? issues : [...issues, unresolved]);
}
