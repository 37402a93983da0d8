import { ONE_POD, type Size, sizeFrom, templatePodSet, type WorkloadKind } from './kind';

const asPods = { lifts: false, roundsQuantities: true, mergesLabels: true } as const;

export const pod: WorkloadKind = {
  ...asPods,
  group: '',
  kind: 'Pod',
  integration: 'pod',
  queuedAsPods: 'always',
  podSets: (root) => [templatePodSet('main', root, () => ONE_POD)],
};

export const EACH_POD_ALONE: Size = { count: 1, because: 'each pod is queued by itself' };

export const deployment: WorkloadKind = {
  ...asPods,
  group: 'apps',
  kind: 'Deployment',
  integration: 'deployment',
  queuedAsPods: 'always',
  servesPods: true,
  flavorsOnRequestOnly: true,
  podSets: (root) => [templatePodSet('main', root.at('spec', 'template'), () => EACH_POD_ALONE)],
};

export const statefulSet: WorkloadKind = {
  ...asPods,
  group: 'apps',
  kind: 'StatefulSet',
  integration: 'statefulset',
  queuedAsPods: 'if-unlabelled',
  isIdle: (root) => root.at('spec', 'replicas').count() === 0,
  servesPods: true,
  flavorsOnRequestOnly: true,
  podSets: (root) => [
    templatePodSet('main', root.at('spec', 'template'), () => sizeFrom(root.at('spec', 'replicas'), 1)),
  ],
};

/** One Workload for each replica. */
export const leaderWorkerSet: WorkloadKind = {
  group: 'leaderworkerset.x-k8s.io',
  kind: 'LeaderWorkerSet',
  integration: 'leaderworkerset.x-k8s.io/leaderworkerset',
  lifts: false,
  mergesLabels: false,
  servesPods: true,
  flavorsOnRequestOnly: true,
  podSets(root) {
    const group = root.at('spec', 'leaderWorkerTemplate');
    const [leader, worker] = [group.at('leaderTemplate'), group.at('workerTemplate')];
    const size = (): Size => sizeFrom(group.at('size'), 1);
    if (!leader.exists) return [templatePodSet('main', worker, size)];
    const workers = (): Size => ({
      count: Math.max(0, size().count - 1),
      because: `${size().because}, less the leader`,
    });
    return [templatePodSet('leader', leader, () => ONE_POD), templatePodSet('worker', worker, workers)];
  },
};
