import { countOf } from '../../nodes/totals';
import { isUnquoted } from '../../resource/field';
import type { Cluster } from '../cluster/cluster';
import type { Progress } from '../stage';
import { knownNodes } from './cluster-nodes';
import { creation } from './creation';
import { OPEN, type PodRun, podRunOf, sumOf } from './outlook';
import { type Pods, unqueuedPods, wantedPods } from './pods';
import { schedulingChecks } from './scheduling';

/** Pods that go straight to the API server and the scheduler. */
export function runUnqueued(
  { workload, issues, errors }: Pick<Progress, 'workload' | 'issues' | 'errors'>,
  cluster: Cluster,
): PodRun {
  const { kind, root, resource } = workload;
  const read = root.read(() => {
    const dependency = kind.dependency?.(root);
    const isMissing =
      dependency && cluster.resolve(dependency.type, dependency, resource.namespace).issue !== undefined;
    return isMissing === true || workload.podSets.some(({ unknown }) => unknown !== undefined)
      ? undefined
      : unqueuedPods(workload, cluster);
  });
  const isKnown = issues.every(({ effect }) => effect === 'remarks') && [...errors, ...read.errors].every(isUnquoted);
  if (read.value === undefined || !isKnown) return podRunOf(wantedPods(workload), [OPEN]);
  const supply = knownNodes(cluster);
  const run = (all: readonly Pods[]): PodRun => {
    const { created, checks } = creation(all, workload, cluster);
    return podRunOf(countOf(all), [...checks, ...(supply ? schedulingChecks(created, supply, true, cluster) : [OPEN])]);
  };
  return kind.podsRunInTurn === true ? sumOf(read.value.map((pods) => run([pods]))) : run(read.value);
}
