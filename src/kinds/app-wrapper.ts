import type { Pod } from '../k8s/pod';
import type { Field } from '../resource/field';
import type { Inventory } from '../resource/inventory';
import type { Step } from '../resource/path';
import { groupOf } from '../resource/resource';
import { job, jobSet } from './batch';
import { ONE_POD, type PodSet, type Size, sizeFrom, templatePodSet, type WorkloadKind } from './kind';
import { pyTorchJob } from './kubeflow';

type Inference = (wrapped: Field, inventory: Inventory) => readonly PodSet[];

function replicated(holder: Field): PodSet {
  return templatePodSet('', holder.at('template'), () => sizeFrom(holder.at('replicas'), 1));
}

/** AppWrapper counts neither hosts nor a submitter. */
function ray(cluster: Field): PodSet[] {
  const head = templatePodSet('', cluster.at('headGroupSpec', 'template'), () => ONE_POD);
  return [head, ...cluster.at('workerGroupSpecs').items().map(replicated)];
}

/** AppWrapper's `InferPodSets`, by group and kind. */
const INFERRED: ReadonlyMap<string, Inference> = new Map<string, Inference>([
  ['batch/Job', (wrapped, inventory) => job.podSets(wrapped, inventory)],
  ['jobset.x-k8s.io/JobSet', (wrapped, inventory) => jobSet.podSets(wrapped, inventory)],
  ['kubeflow.org/PyTorchJob', (wrapped, inventory) => pyTorchJob.podSets(wrapped, inventory)],
  ['/Pod', (wrapped) => [templatePodSet('', wrapped, () => ONE_POD)]],
  ['apps/Deployment', (wrapped) => [replicated(wrapped.at('spec'))]],
  ['apps/StatefulSet', (wrapped) => [replicated(wrapped.at('spec'))]],
  ['ray.io/RayCluster', (wrapped) => ray(wrapped.at('spec'))],
  ['ray.io/RayJob', (wrapped) => ray(wrapped.at('spec', 'rayClusterSpec'))],
]);

/** A path such as `template.spec.replicatedJobs[0].template`, from the component. */
function declaredPodSet(component: Field, declared: Field): PodSet {
  const steps = (declared.at('path').name() ?? '').match(/[^.[\]]+/g) ?? [];
  const template = component.in(steps.map((step): Step => (/^\d+$/.test(step) ? Number(step) : step)));
  if (!template.at('spec').exists) declared.at('path').expected('the path of a pod template in this component');
  return templatePodSet('', template, () => sizeFrom(declared.at('replicas'), 1));
}

function componentPodSets(component: Field, inventory: Inventory): readonly PodSet[] {
  const declared = component.at('podSets').items();
  if (declared.length > 0) return declared.map((podSet) => declaredPodSet(component, podSet));
  const wrapped = component.at('template');
  const type = `${groupOf(wrapped.at('apiVersion').string() ?? '')}/${wrapped.at('kind').string()}`;
  return INFERRED.get(type)?.(wrapped, inventory) ?? [];
}

/** AppWrapper hands Kueue a copy of the pod that lacks these. */
function asCopied(pod: Pod): Pod {
  const initContainers = pod.initContainers.map((container) => ({ ...container, sidecar: false }));
  return { ...pod, initContainers, resources: undefined, runtimeClass: undefined, claimsDevices: false };
}

export const appWrapper: WorkloadKind = {
  group: 'workload.codeflare.dev',
  kind: 'AppWrapper',
  integration: 'workload.codeflare.dev/appwrapper',
  lifts: true,
  mergesLabels: false,
  roundsQuantities: true,
  flavorsOnRequestOnly: true,
  suspend: ['spec', 'suspend'],
  podSets: (root, inventory) =>
    root
      .at('spec', 'components')
      .items()
      .flatMap((component) => componentPodSets(component, inventory))
      .map((podSet, index) => ({
        ...podSet,
        name: `${root.resource.name}-${index}`.toLowerCase(),
        size: (): Size => ({ ...podSet.size(), minCount: undefined }),
        pod: (): Pod => asCopied(podSet.pod()),
      })),
};
