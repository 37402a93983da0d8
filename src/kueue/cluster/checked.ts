import { Field, type FieldError, isPlaceholderError } from '../../resource/field';
import type { Resource } from '../../resource/resource';
import { remembered } from '../../support/collections';
import type { Installation } from '../installation/installation';
import { type Issue, issuesOf } from '../issue';
import type { KueueRelease } from '../release';
import { checkObject, type ObjectFaults } from '../schemas/check-object';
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

/** An object as read, with what keeps it from being used as it is. */
export interface Checked<T> {
  readonly object: T;
  readonly errors: readonly FieldError[];
  readonly issues: readonly Issue[];
}

/** Reads and checks each of Kueue's objects once. */
export interface CheckedObjects {
  /** Of any resource. One that is not Kueue's has none. */
  faults(resource: Resource): ObjectFaults;
  flavor(resource: Resource): Checked<Flavor>;
  cohort(resource: Resource): Checked<QuotaHolder>;
  clusterQueue(resource: Resource): Checked<ClusterQueue>;
  localQueue(resource: Resource): Checked<LocalQueue>;
}

function once<T>(create: (resource: Resource) => T): (resource: Resource) => T {
  const cache = new WeakMap<Resource, T>();
  return (resource) => remembered(cache, resource, () => create(resource));
}

function checkerFor(release: KueueRelease, isModelled: boolean): CheckedObjects {
  const faults = once((resource) => checkObject(resource, release, isModelled));
  const checker = <T>(read: (root: Field) => T): ((resource: Resource) => Checked<T>) =>
    once((resource) => {
      const { value: object, errors } = Field.of(resource).read(read);
      const { refusals } = faults(resource);
      // Where the schema refuses the object, it has already named each field that could not be read.
      const unread = refusals.length > 0 ? errors.filter(isPlaceholderError) : errors;
      return { object, errors, issues: [...refusals, ...issuesOf(unread)] };
    });
  return {
    faults,
    flavor: checker(readFlavor),
    cohort: checker(readCohort),
    clusterQueue: checker(readClusterQueue),
    localQueue: checker(readLocalQueue),
  };
}

const checkers = new WeakMap<KueueRelease, CheckedObjects>();

/** For a modelled version the answers depend on the object and the release alone, so all its Clusters share them. */
export function checkedObjects({ release, version }: Installation): CheckedObjects {
  return version.isModelled
    ? remembered(checkers, release, () => checkerFor(release, true))
    : checkerFor(release, false);
}
