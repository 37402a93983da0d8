import { KUEUE_PREFIX } from '../k8s/kueue-keys';
import { type Pod, podOf, readPod, readReference, readResources } from '../k8s/pod';
import type { Field } from '../resource/field';
import { TYPES } from '../resource/known-types';
import { replicatedJobSize } from './batch';
import { type Dependency, type PodSet, type Size, sizeFrom, type WorkloadKind } from './kind';

/** The entry of `runtimePatches` that we write in. The runtime is shared, and Kueue has an entry of its own. */
const OUR_PATCH = { key: 'manager', value: 'krm-propagate.dev/placement' };
const KUEUE_MANAGER = `${KUEUE_PREFIX}manager`;
const ANCESTOR_STEP = 'trainer.kubeflow.org/trainjob-ancestor-step';

function dependency(root: Field): Dependency | undefined {
  const ref = root.at('spec', 'runtimeRef');
  const reference = readReference(ref.at('name'));
  const namespaced = ref.at('kind').name() === TYPES.trainingRuntime.kind;
  return reference && { ...reference, type: namespaced ? TYPES.trainingRuntime : TYPES.clusterTrainingRuntime };
}

function patchedTemplate(patch: Field, job: string): Field {
  const jobs = patch.at('trainingRuntimeSpec', 'template', 'spec', 'replicatedJobs');
  return jobs.at({ key: 'name', value: job }, 'template', 'spec', 'template');
}

function writtenMetadata(templates: readonly Field[]): Field[] {
  return templates.map((template) => template.at('metadata')).filter((metadata) => metadata.exists);
}

/** A strategic merge: selectors add up, and lists replace. */
function patchedPod(pod: Pod, template: Field): Pod {
  const spec = template.at('spec');
  const patch = readPod(spec);
  return {
    ...pod,
    nodeSelector: new Map([...pod.nodeSelector, ...patch.nodeSelector]),
    tolerations: spec.at('tolerations').exists ? patch.tolerations : pod.tolerations,
    affinityTerms: patch.affinityTerms.length > 0 ? patch.affinityTerms : pod.affinityTerms,
  };
}

function stepOf(job: Field): string {
  return job.at('template', 'metadata', 'labels', ANCESTOR_STEP).string() ?? '';
}

function launcherIsNode(policy: Field): boolean {
  return policy.at('mpi', 'runLauncherAsNode').boolean() === true;
}

/** The Trainer's `newRuntimeInfo` and its ML policy plugins. */
function jobSize(job: Field, policy: Field, trainer: Field): Size {
  const parallelism = sizeFrom(job.at('template', 'spec', 'parallelism'), 1);
  const nodes = trainer.at('numNodes').count();
  const requested = nodes === undefined ? undefined : { count: nodes, because: `trainer.numNodes: ${nodes}` };
  const mpi = policy.at('mpi').exists;
  if (stepOf(job) === 'trainer') {
    const fromRuntime = policy.exists ? sizeFrom(policy.at('numNodes'), 1) : parallelism;
    return mpi && job.at('name').string() !== 'node' ? fromRuntime : (requested ?? fromRuntime);
  }
  if (stepOf(job).endsWith('-initializer')) return parallelism;
  let perJob = parallelism;
  if (mpi && requested !== undefined && job.at('name').string() === 'node') {
    const lessLauncher = {
      count: Math.max(1, requested.count - 1),
      because: `${requested.because}, less the launcher`,
    };
    perJob = launcherIsNode(policy) ? lessLauncher : requested;
  }
  return replicatedJobSize(sizeFrom(job.at('replicas'), 1), perJob);
}

function withResourcesPerNode(pod: Pod, perNode: Field): Pod {
  if (!perNode.at('requests').exists && !perNode.at('limits').exists) return pod;
  const resources = { ...readResources(perNode), note: 'from trainer.resourcesPerNode' };
  return {
    ...pod,
    containers: pod.containers.map((each) => (each.name === 'node' ? { ...each, ...resources } : each)),
  };
}

function jobPodSet(spec: Field, job: Field, policy: Field): PodSet {
  const name = job.at('name').string() ?? '';
  const trainer = spec.at('trainer');
  const patches = spec
    .at('runtimePatches')
    .items()
    .filter((patch) => patch.at('manager').string() !== KUEUE_MANAGER)
    .map((patch) => patchedTemplate(patch, name))
    .filter((template) => template.exists);
  const ours = patchedTemplate(spec.at('runtimePatches', OUR_PATCH), name);
  const pod = patches.reduce(patchedPod, readPod(job.at('template', 'spec', 'template', 'spec')));
  const runsNode = stepOf(job) === 'trainer' || (name === 'node' && launcherIsNode(policy));
  return {
    name: name.toLowerCase(),
    at: trainer.exists ? trainer : spec.at('runtimeRef'),
    metadata: writtenMetadata(patches),
    sharedMetadata: job.at('template', 'spec', 'template', 'metadata'),
    writableMetadata: ours.at('metadata'),
    placement: { spec: ours.at('spec'), base: pod },
    size: () => jobSize(job, policy, trainer),
    pod: () => (runsNode ? withResourcesPerNode(pod, trainer.at('resourcesPerNode')) : pod),
  };
}

/** Without the runtime, the TrainJob's own patches still show metadata that can be lifted. */
function patchOnlyPodSets(spec: Field): PodSet[] {
  const patches = spec.at('runtimePatches').items();
  const jobs = patches.flatMap((patch) =>
    patch.at('trainingRuntimeSpec', 'template', 'spec', 'replicatedJobs').items(),
  );
  return [...new Set(jobs.map((job) => job.at('name').string() ?? ''))].map((name) => {
    const templates = patches.map((patch) => patchedTemplate(patch, name)).filter((template) => template.exists);
    return {
      name: name.toLowerCase(),
      at: spec.at('runtimeRef'),
      metadata: writtenMetadata(templates),
      writableMetadata: undefined,
      placement: { why: 'its runtime was not supplied', remedy: 'Supply the runtime with --context.' },
      size: () => ({ count: 0, because: 'its runtime was not supplied' }),
      pod: () => podOf(spec, []),
    };
  });
}

export const trainJob: WorkloadKind = {
  group: 'trainer.kubeflow.org',
  kind: 'TrainJob',
  integration: 'trainer.kubeflow.org/trainjob',
  lifts: true,
  mergesLabels: false,
  flavorsOnRequestOnly: true,
  suspend: ['spec', 'suspend'],
  dependency,
  podSets(root, inventory) {
    const needed = dependency(root);
    const runtime = needed && inventory.find(needed.type, needed.name, root.resource.namespace);
    if (runtime?.match !== 'exact') return patchOnlyPodSets(root.at('spec'));
    const runtimeSpec = root.refer(runtime.resource).at('spec');
    const jobs = runtimeSpec.at('template', 'spec', 'replicatedJobs').items();
    return jobs.map((job) => jobPodSet(root.at('spec'), job, runtimeSpec.at('mlPolicy')));
  },
};
