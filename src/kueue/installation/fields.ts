import type { Field, FieldError } from '../../resource/field';
import { didYouMean } from '../../support/nearest';
import type { KueueRelease, Rule } from '../release';

/** The fields of the Configuration. Kueue decodes it strictly, and does not start with any other. */

/** A list has the shape of its items. `any` is not looked into. */
type Shape = 'any' | 'boolean' | 'count' | 'duration' | { readonly [key: string]: Shape };

function open(...keys: string[]): Record<string, Shape> {
  return Object.fromEntries(keys.map((key) => [key, 'any']));
}

const SELECTOR: Shape = { matchLabels: 'any', matchExpressions: open('key', 'operator', 'values') };

const CONFIGURATION: Shape = {
  ...open('apiVersion', 'kind', 'namespace', 'featureGates', 'leaderElection', 'pprofBindAddress', 'queueVisibility'),
  manageJobsWithoutQueueName: 'boolean',
  managedJobsNamespaceSelector: SELECTOR,
  integrations: open('frameworks', 'externalFrameworks', 'labelKeysToCopy', 'podOptions'),
  resources: {
    ...open('quotaCheckStrategy', 'excludeResourcePrefixes'),
    transformations: open('input', 'strategy', 'multiplyBy', 'outputs'),
    deviceClassMappings: open('name', 'deviceClassNames', 'sources'),
  },
  waitForPodsReady: {
    enable: 'boolean',
    timeout: 'duration',
    recoveryTimeout: 'duration',
    blockAdmission: 'boolean',
    requeuingStrategy: {
      timestamp: 'any',
      backoffLimitCount: 'count',
      backoffBaseSeconds: 'count',
      backoffMaxSeconds: 'count',
    },
  },
  fairSharing: { enable: 'boolean', preemptionStrategies: 'any' },
  admissionFairSharing: { usageHalfLifeTime: 'duration', usageSamplingInterval: 'duration', resourceWeights: 'any' },
  multiKueue: {
    ...open('origin', 'dispatcherName', 'clusterProfile'),
    gcInterval: 'duration',
    workerLostTimeout: 'duration',
    externalFrameworks: open('name'),
    incrementalDispatcherConfig: { stepSize: 'count' },
  },
  objectRetentionPolicies: { workloads: { afterFinished: 'duration', afterDeactivatedByKueue: 'duration' } },
  internalCertManagement: { enable: 'boolean', ...open('webhookServiceName', 'webhookSecretName') },
  clientConnection: open('qps', 'burst'),
  controller: open('groupKindConcurrency', 'cacheSyncTimeout'),
  health: open('healthProbeBindAddress', 'readinessEndpointName', 'livenessEndpointName'),
  metrics: { enableClusterQueueResources: 'boolean', ...open('bindAddress', 'customLabels', 'localQueueMetrics') },
  tls: open('minVersion', 'cipherSuites', 'curvePreferences'),
  visibilityServer: open('bindAddress', 'bindPort'),
  webhook: open('port', 'host', 'certDir'),
};

/** The fields that v1beta2 dropped, with what to do instead. */
const ONLY_V1BETA1 = new Map([
  ['waitForPodsReady.enable', 'Remove it: the section alone turns the feature on.'],
  ['fairSharing.enable', 'Remove it: the section alone turns the feature on.'],
  ['integrations.podOptions', 'Use managedJobsNamespaceSelector.'],
  ['queueVisibility', 'Remove it.'],
]);

const ONLY_V1BETA2 = [
  'resources.quotaCheckStrategy',
  'resources.deviceClassMappings.sources',
  'multiKueue.clusterProfile',
  'multiKueue.incrementalDispatcherConfig',
  'visibilityServer',
];

const LATER_FIELDS = new Map<string, Rule>([
  ['admissionFairSharing', 'queue-fields'],
  ['objectRetentionPolicies', 'queue-fields'],
  ['resources.deviceClassMappings', 'device-class-mappings'],
  ['resources.deviceClassMappings.sources', 'quota-check-field'],
  ['resources.quotaCheckStrategy', 'quota-check-field'],
  ['resources.transformations.multiplyBy', 'multiply-by'],
]);

const DURATION = /^\+?(?:0|(?:(?:\d+\.?\d*|\.\d+)(?:[nu\u00B5\u03BCm]?s|m|h))+)$/;

interface Dialect {
  readonly release: KueueRelease;
  readonly isV1beta1: boolean;
}

function absence(at: Field, path: string, { release, isV1beta1 }: Dialect): FieldError | undefined {
  const instead = isV1beta1 ? undefined : ONLY_V1BETA1.get(path);
  if (instead !== undefined) return { at, message: 'v1beta2 has no such field', remedy: instead };
  if (isV1beta1 && ONLY_V1BETA2.includes(path)) {
    return { at, message: 'v1beta1 has no such field', remedy: 'Move the Configuration to v1beta2.' };
  }
  const rule = LATER_FIELDS.get(path);
  if (rule === undefined || release.has(rule)) return undefined;
  return { at, message: `Kueue ${release.version} has no such field`, remedy: 'Remove it, or upgrade Kueue.' };
}

/** A value of the wrong type is an error of the `read` that is under way. */
function walk(at: Field, shape: Shape, prefix: string, dialect: Dialect): FieldError[] {
  if (shape === 'boolean') at.boolean();
  if (shape === 'count') at.count();
  if (shape === 'duration' && !DURATION.test(at.name() ?? '0')) at.expected('a duration such as 30s or 1h15m');
  if (typeof shape === 'string') return [];
  if (at.node?.kind === 'sequence') return at.items().flatMap((item) => walk(item, shape, prefix, dialect));
  return at.entries().flatMap((entry) => {
    const inner = Object.hasOwn(shape, entry.key) ? shape[entry.key] : undefined;
    if (inner === undefined) {
      const message = `there is no such field${didYouMean(entry.key, Object.keys(shape))}`;
      return [{ at: entry, message, remedy: 'Correct its name or its indentation, or remove it.' }];
    }
    const path = prefix + entry.key;
    const absent = absence(entry, path, dialect);
    return absent === undefined ? walk(entry, inner, `${path}.`, dialect) : [absent];
  });
}

/** `isObject`: it stands among other resources, whose hosts want it to have metadata. */
export function unknownFields(root: Field, release: KueueRelease, isObject: boolean): FieldError[] {
  const isV1beta1 = root.at('apiVersion').string()?.endsWith('/v1beta1') === true;
  const errors = walk(root, CONFIGURATION, '', { release, isV1beta1 });
  return isObject ? errors.filter(({ at }) => at.pathText !== 'metadata') : errors;
}
