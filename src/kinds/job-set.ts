import type { Labels } from '../k8s/selector';
import type { Field } from '../resource/field';
import { counted } from '../support/wording';
import { job, jobPodSet, jobSize } from './batch';
import { jobSetRefusals } from './job-set-rules';
import { type ExclusivePlacement, type PodSet, type Size, sizeFrom, templatePodSet, type WorkloadKind } from './kind';

const EXCLUSIVE_TOPOLOGY = 'alpha.jobset.sigs.k8s.io/exclusive-topology';

/** JobSet labels its Jobs, so they never get their pod template's labels. */
const childJob: WorkloadKind = { ...job, inheritsLabels: undefined };

export function replicatedJobSize(replicas: Size, perJob: Size): Size {
  if (replicas.count === 1) return perJob;
  const because = `${counted(replicas.count, 'replica')} × ${counted(perJob.count, 'pod')}`;
  return { count: replicas.count * perJob.count, because, at: replicas.at };
}

function replicatedJobs(root: Field): readonly Field[] {
  return root.at('spec', 'replicatedJobs').items();
}

function exclusivePlacement(root: Field, template: Field): ExclusivePlacement | undefined {
  const at = [template, root]
    .map((holder) => holder.at('metadata', 'annotations', EXCLUSIVE_TOPOLOGY))
    .find((annotation) => annotation.exists);
  return at && { at, topologyKey: at.name() ?? '', size: jobSize(template.at('spec')).count };
}

function replicatedPodSet(root: Field, replicated: Field): PodSet {
  const name = replicated.at('name').string() ?? '';
  const template = replicated.at('template');
  const spec = template.at('spec');
  const size = (): Size => replicatedJobSize(sizeFrom(replicated.at('replicas'), 1), jobSize(spec));
  return templatePodSet(name, spec.at('template'), size, {
    exclusive: () => exclusivePlacement(root, template),
    operatorLabels: (): Labels =>
      new Map([
        ['jobset.sigs.k8s.io/jobset-name', root.resource.name],
        ['jobset.sigs.k8s.io/replicatedjob-name', name],
      ]),
  });
}

export const jobSet: WorkloadKind = {
  group: 'jobset.x-k8s.io',
  kind: 'JobSet',
  integration: 'jobset.x-k8s.io/jobset',
  lifts: true,
  mergesLabels: true,
  suspend: ['spec', 'suspend'],
  finished: { conditions: ['Completed', 'Failed'] },
  podSets: (root) => replicatedJobs(root).map((replicated) => replicatedPodSet(root, replicated)),
  children: (root) =>
    replicatedJobs(root).map((replicated) => ({
      kind: childJob,
      root: replicated.at('template'),
      podSets: [jobPodSet(replicated.at('name').string() ?? '', replicated.at('template'))],
      replicas: () => sizeFrom(replicated.at('replicas'), 1),
    })),
  operatorRefusals: jobSetRefusals,
};
