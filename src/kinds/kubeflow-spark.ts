import { type Container, type Pod, podOf, readContainers, readReference } from '../k8s/pod';
import { readAffinityTerms } from '../k8s/selector';
import { readTolerations } from '../k8s/toleration';
import type { Field, FieldError } from '../resource/field';
import { parseQuantity, UNIT } from '../resource/quantity';
import { ONE_POD, type PodSet, type Size, sizeFrom, type WorkloadKind } from './kind';

/** The operator turns only lower-case JVM suffixes into Kubernetes' binary ones; `2G` becomes nonsense. */
function javaMemory(field: Field): bigint | undefined {
  const text = field.name();
  if (text === undefined) return undefined;
  const [, digits, unit] = /^(.*?)([kmgtp])b?$/.exec(text) ?? [];
  if (unit !== undefined) return parseQuantity(`${digits}${unit.toUpperCase()}i`);
  return /[kmgtp]b?$/i.test(text) ? undefined : parseQuantity(text);
}

function amounts(entries: readonly [string, bigint | undefined][]): Map<string, bigint> {
  return new Map(entries.filter((entry): entry is [string, bigint] => entry[1] !== undefined));
}

/** As Kueue's `mutateSparkPod`, which counts neither `cores`, `memoryOverhead` nor `template.spec`. */
function rolePod(role: Field): Pod {
  const gpus = role.at('gpu', 'quantity').count() ?? 0;
  const gpuName = role.at('gpu', 'name').name();
  const main: Container = {
    name: `spark-kubernetes-${role.key}`,
    at: role,
    sidecar: false,
    note: 'from coreRequest, coreLimit, memory, memoryLimit and gpu; Kueue counts neither cores nor memoryOverhead',
    requests: amounts([
      ['cpu', role.at('coreRequest').quantity()],
      ['memory', javaMemory(role.at('memory'))],
    ]),
    limits: amounts([
      ['cpu', role.at('coreLimit').quantity()],
      ['memory', javaMemory(role.at('memoryLimit'))],
      [gpuName ?? '', gpuName !== undefined && gpus > 0 ? BigInt(gpus) * UNIT : undefined],
    ]),
  };
  return {
    ...podOf(role, [main, ...readContainers(role.at('sidecars'))]),
    initContainers: readContainers(role.at('initContainers')),
    priorityClass: readReference(role.at('priorityClassName')),
    nodeSelector: role.at('nodeSelector').strings(),
    tolerations: readTolerations(role.at('tolerations')),
    affinityTerms: readAffinityTerms(role.at('affinity')),
  };
}

function rolePodSet(spec: Field, name: string, size: () => Size): PodSet {
  const role = spec.at(name);
  const shared = spec.at('nodeSelector');
  return {
    name,
    at: role,
    metadata: [role.at('template', 'metadata'), role],
    writableMetadata: role,
    // The operator refuses a selector on a role beside one on the application.
    placement: { spec: role, sharedSelector: shared.entries().length > 0 ? shared : undefined },
    size,
    pod: () => rolePod(role),
  };
}

function refusals(root: Field): FieldError[] {
  const spec = root.at('spec');
  const found: FieldError[] = [];
  if ((spec.at('mode').name() ?? 'cluster') !== 'cluster') {
    found.push({ at: spec.at('mode'), message: 'only cluster mode can be queued', remedy: 'Set spec.mode: cluster.' });
  }
  const dynamic = spec.at('dynamicAllocation', 'enabled');
  if (dynamic.boolean() === true) {
    found.push({
      at: dynamic,
      message: 'dynamic allocation cannot be queued',
      remedy: 'Turn it off, and set spec.executor.instances.',
    });
  }
  for (const at of ['driver', 'executor'].flatMap((role) => [spec.at(role, 'memory'), spec.at(role, 'memoryLimit')])) {
    if (at.name() === undefined || javaMemory(at) !== undefined) continue;
    found.push({
      at,
      message: `Kueue cannot read the size "${at.name()}"`,
      remedy: 'Use a lower-case suffix, as in 2g or 512m.',
    });
  }
  return found;
}

export const kubeflowSparkApplication: WorkloadKind = {
  group: 'sparkoperator.k8s.io',
  kind: 'SparkApplication',
  integration: 'sparkoperator.k8s.io/sparkapplication',
  lifts: true,
  mergesLabels: true,
  suspend: ['spec', 'suspend'],
  podSets(root) {
    const spec = root.at('spec');
    return [
      rolePodSet(spec, 'driver', () => ONE_POD),
      rolePodSet(spec, 'executor', () => sizeFrom(spec.at('executor', 'instances'), 0)),
    ];
  },
  refusals,
};
