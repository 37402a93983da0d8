import { ELASTIC_JOB } from '../k8s/kueue-keys';
import { type Container, type Pod, podOf, readResources } from '../k8s/pod';
import type { Field, FieldError } from '../resource/field';
import { amountsOf, combine, larger } from '../resource/quantity';
import { ONE_POD, type PodSet, type Size, sizeFrom, templatePodSet, type WorkloadKind } from './kind';

const REDIS_CLEANUP = amountsOf({ cpu: '200m', memory: '256Mi' });
const AUTOSCALER = amountsOf({ cpu: '500m', memory: '512Mi' });
const SUBMITTER = {
  requests: amountsOf({ cpu: '500m', memory: '200Mi' }),
  limits: amountsOf({ cpu: '1', memory: '1Gi' }),
};

function submitterContainer(at: Field): Container {
  return { ...SUBMITTER, name: 'ray-job-submitter', at, sidecar: false, note: 'added by KubeRay to submit the job' };
}

/** The head as Kueue's `BuildPodSets` sizes it. */
function headPod(pod: Pod, root: Field, cluster: Field, extra: readonly Container[]): Pod {
  const containers = [...pod.containers];
  const faultTolerant =
    cluster.at('gcsFaultToleranceOptions').exists ||
    root.at('metadata', 'annotations', 'ray.io/ft-enabled').string()?.toLowerCase() === 'true';
  if (faultTolerant && containers[0] !== undefined) {
    const requests = combine(containers[0].requests, REDIS_CLEANUP, larger);
    containers[0] = { ...containers[0], requests, note: 'at least the Redis clean-up job of GCS fault tolerance' };
  }
  if (cluster.at('enableInTreeAutoscaling').boolean() === true) {
    const at = cluster.at('autoscalerOptions', 'resources');
    const resources = at.exists ? readResources(at) : { requests: AUTOSCALER, limits: AUTOSCALER, at };
    containers.push({ ...resources, name: 'autoscaler', sidecar: false, note: 'added by KubeRay for autoscaling' });
  }
  return { ...pod, containers: [...containers, ...extra] };
}

function workerSize(group: Field): Size {
  const replicas = sizeFrom(group.at('replicas'), 0);
  const hosts = group.at('numOfHosts').count() ?? 1;
  return hosts > 1
    ? { count: replicas.count * hosts, because: `${replicas.count} replicas × ${hosts} hosts` }
    : replicas;
}

function clusterPodSets(root: Field, cluster: Field, inHead: readonly Container[] = []): PodSet[] {
  if (!cluster.exists) return [];
  const head = templatePodSet('head', cluster.at('headGroupSpec', 'template'), () => ONE_POD);
  const workers = cluster
    .at('workerGroupSpecs')
    .items()
    .map((group) =>
      templatePodSet(group.at('groupName').string() ?? '', group.at('template'), () => workerSize(group)),
    );
  return [{ ...head, pod: () => headPod(head.pod(), root, cluster, inHead) }, ...workers];
}

function clusterRefusals(root: Field, cluster: Field): FieldError[] {
  const refusals: FieldError[] = [];
  const autoscaling = cluster.at('enableInTreeAutoscaling');
  if (autoscaling.boolean() === true && root.at('metadata', 'annotations', ELASTIC_JOB).string() !== 'true') {
    refusals.push({
      at: autoscaling,
      message: 'a queued Ray cluster can autoscale only as an elastic job',
      remedy: `Add the annotation ${ELASTIC_JOB}: "true", or turn autoscaling off.`,
    });
  }
  for (const group of cluster.at('workerGroupSpecs').items()) {
    const at = group.at('groupName');
    if (at.string() === 'head') {
      refusals.push({ at, message: '"head" is the name of the head group', remedy: 'Rename this group.' });
    }
  }
  return refusals;
}

function clusterKind(kind: string, path: readonly string[]): WorkloadKind {
  return {
    group: 'ray.io',
    kind,
    integration: `ray.io/${kind.toLowerCase()}`,
    lifts: true,
    mergesLabels: true,
    supportsElastic: true,
    suspend: [...path, 'suspend'],
    podSets: (root) => clusterPodSets(root, root.in(path)),
    refusals: (root) => clusterRefusals(root, root.in(path)),
  };
}

function submitterPodSet(template: Field): PodSet {
  const podSet = templatePodSet('submitter', template, () => ({ count: 1, because: 'the pod that submits the job' }));
  if (template.exists) return podSet;
  return {
    ...podSet,
    placement: { why: 'KubeRay supplies its template', remedy: 'Add spec.submitterPodTemplate to have it placed too.' },
    pod: () => podOf(template, [submitterContainer(template)]),
  };
}

function rayJobPodSets(root: Field): PodSet[] {
  const spec = root.at('spec');
  const cluster = spec.at('rayClusterSpec');
  const mode = spec.at('submissionMode');
  const modeName = mode.name() ?? 'K8sJobMode';
  const podSets = clusterPodSets(root, cluster, modeName === 'SidecarMode' ? [submitterContainer(mode)] : []);
  if (modeName === 'K8sJobMode' && cluster.exists) podSets.push(submitterPodSet(spec.at('submitterPodTemplate')));
  return podSets;
}

function rayJobRefusals(root: Field): FieldError[] {
  const spec = root.at('spec');
  const [selector, cluster] = [spec.at('clusterSelector'), spec.at('rayClusterSpec')];
  if (selector.entries().length > 0) {
    const message = 'a queued RayJob cannot use an existing cluster: Kueue suspends it and never starts it';
    return [{ at: selector, message, remedy: 'Queue the RayCluster instead, and remove the queue label here.' }];
  }
  if (!cluster.exists) {
    return [{ at: cluster, message: 'a queued RayJob needs a cluster of its own', remedy: 'Add spec.rayClusterSpec.' }];
  }
  const refusals = clusterRefusals(root, cluster);
  const at = spec.at('shutdownAfterJobFinishes');
  if (at.boolean() !== true) {
    const message = 'a queued RayJob must delete its cluster when it finishes';
    refusals.push({ at, message, remedy: 'Set spec.shutdownAfterJobFinishes: true.' });
  }
  return refusals;
}

export const rayCluster = clusterKind('RayCluster', ['spec']);
export const rayService = clusterKind('RayService', ['spec', 'rayClusterConfig']);
export const rayJob: WorkloadKind = {
  ...clusterKind('RayJob', ['spec']),
  podSets: rayJobPodSets,
  refusals: rayJobRefusals,
};
