import { remembered } from '../../support/collections';
import type { KueueRelease } from '../release';
import { admissionCheck, multiKueueCluster, multiKueueConfig, provisioningRequestConfig } from './checks';
import { clusterQueue, cohort, localQueue, resourceFlavor, topology } from './queues';
import { ANYTHING, type Dialect, type Fields, mapOf, NAME, object, type Schema, TEXT } from './shapes';
import { workload, workloadPriorityClass } from './workloads';

/** Each kind that Kueue serves, with its fields beside apiVersion, kind and metadata. */
export const OBJECT_KINDS: ReadonlyMap<string, (dialect: Dialect) => Fields> = new Map([
  ['AdmissionCheck', admissionCheck],
  ['ClusterQueue', clusterQueue],
  ['Cohort', cohort],
  ['LocalQueue', localQueue],
  ['MultiKueueCluster', multiKueueCluster],
  ['MultiKueueConfig', multiKueueConfig],
  ['ProvisioningRequestConfig', provisioningRequestConfig],
  ['ResourceFlavor', resourceFlavor],
  ['Topology', topology],
  ['Workload', workload],
  ['WorkloadPriorityClass', workloadPriorityClass],
]);

const UNCHECKED_METADATA = [
  'namespace',
  'generateName',
  'finalizers',
  'ownerReferences',
  'uid',
  'resourceVersion',
  'generation',
  'selfLink',
  'managedFields',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
];

function metadata(): Schema {
  return object({
    name: NAME,
    labels: mapOf(TEXT),
    annotations: mapOf(TEXT),
    ...Object.fromEntries(UNCHECKED_METADATA.map((name) => [name, ANYTHING])),
  });
}

export function minorOf({ version }: KueueRelease): string {
  return version.slice(0, version.lastIndexOf('.'));
}

/** Under which the build files a validator. No schema changes within a minor release. */
export function validatorKey(kind: string, { release, version }: Dialect): string {
  return `${kind} ${version} ${minorOf(release)}`;
}

const schemas = new Map<string, Schema>();

export function schemaOf(kind: string, dialect: Dialect): Schema {
  return remembered(schemas, validatorKey(kind, dialect), () =>
    object({
      apiVersion: ANYTHING,
      kind: ANYTHING,
      metadata: metadata(),
      ...OBJECT_KINDS.get(kind)?.(dialect),
    }),
  );
}
