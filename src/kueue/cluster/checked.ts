import { Field, type FieldError, isUnquoted } from '../../resource/field';
import type { Resource } from '../../resource/resource';
import { remembered } from '../../support/collections';
import type { Installation } from '../installation/installation';
import { causeAt, type Issue, issuesOf } from '../issue';
import { clusterQueueFaults, flavorFaults, localQueueFaults, quotaHolderFaults } from './object-rules';
import {
  type ClusterQueue,
  type Flavor,
  type LocalQueue,
  type QuotaHolder,
  readClusterQueue,
  readCohort,
  readFlavor,
  readLocalQueue,
} from './objects';

/** An object as read, with what is wrong in the object itself. */
export interface Checked<T> {
  readonly object: T;
  readonly errors: readonly FieldError[];
  readonly issues: readonly Issue[];
}

function checker<T>(
  read: (root: Field) => T,
  faultsOf: (object: T) => FieldError[],
): (resource: Resource) => Checked<T> {
  const cache = new WeakMap<Resource, Checked<T>>();
  return (resource) =>
    remembered(cache, resource, () => {
      const root = Field.of(resource);
      const { value: object, errors: inObject } = root.read(read);
      const { value: faults, errors: inRules } = root.read(() => faultsOf(object));
      const errors = [...inObject, ...inRules];
      // A field that could not be read looks absent, and would break rules that the object keeps.
      const unread = !errors.every(isUnquoted);
      const issues = (unread ? [] : faults).map(({ at, message }): Issue => {
        const cause = `${causeAt(at)} ${message}`;
        return {
          code: 'invalid-queue',
          effect: 'refuses',
          at,
          message: `the cluster refuses this ${resource.kind}: ${message}`,
          cause,
        };
      });
      return { object, errors, issues: [...issuesOf(errors), ...issues] };
    });
}

export const checkedFlavor = checker<Flavor>(readFlavor, flavorFaults);
export const checkedCohort = checker<QuotaHolder>(readCohort, quotaHolderFaults);
export const checkedClusterQueue = checker<ClusterQueue>(readClusterQueue, clusterQueueFaults);
export const checkedLocalQueue = checker<LocalQueue>(readLocalQueue, localQueueFaults);

/** Reads and checks each queue object once. */
export interface CheckedObjects {
  flavor(resource: Resource): Checked<Flavor>;
  cohort(resource: Resource): Checked<QuotaHolder>;
  clusterQueue(resource: Resource): Checked<ClusterQueue>;
  localQueue(resource: Resource): Checked<LocalQueue>;
}

export function checkedObjects(_installation: Installation): CheckedObjects {
  return {
    flavor: checkedFlavor,
    cohort: checkedCohort,
    clusterQueue: checkedClusterQueue,
    localQueue: checkedLocalQueue,
  };
}
