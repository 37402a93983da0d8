import { suppliedBy } from '../kinds/table';
import type { Workload } from '../kinds/workload';
import type { Inventory } from '../resource/inventory';
import { Cluster, type ClusterOptions } from './cluster/cluster';
import { Queues } from './cluster/queue';
import type { Issue } from './issue';
import { checkPods, runPods } from './pods/run-pods';
import { schedule } from './scheduler/search-issues';
import type { Managed, Progress, Stage, StageContext } from './stage';
import { findManagement } from './workload/management';
import { route } from './workload/route';
import { submit } from './workload/submit';

export type Verdict = 'admissible' | 'inadmissible' | 'held' | 'unknown' | 'unqueued';

/** The prediction for one workload. */
export interface Admission extends Progress {
  readonly verdict: Verdict;
}

/** In the order in which a workload that Kueue manages goes through them. */
const STAGES: readonly Stage[] = [submit, route, checkPods, schedule, runPods];

function verdictOf({ issues, membership }: Progress): Verdict {
  const has = (effect: Issue['effect']): boolean => issues.some((issue) => issue.effect === effect);
  if (membership === undefined) return has('doubts') || has('refuses') ? 'unknown' : 'unqueued';
  if (has('refuses')) return 'inadmissible';
  if (has('holds')) return 'held';
  return has('doubts') ? 'unknown' : 'admissible';
}

function throughStages(start: Managed, context: StageContext): Managed {
  let soFar = start;
  for (const stage of STAGES) {
    const { value: result, errors } = start.workload.root.read(() => stage(soFar, context));
    if (result === undefined && errors.length === 0) continue;
    soFar = {
      ...soFar,
      ...result?.value,
      issues: soFar.issues.concat(result?.issues ?? []),
      errors: soFar.errors.concat(result?.errors ?? [], errors),
    };
    if (result?.isLast === true) break;
  }
  return soFar;
}

/** Predicts what Kueue does with workloads on an otherwise idle cluster. */
export class Kueue {
  readonly cluster: Cluster;
  readonly queues: Queues;

  constructor(inventory: Inventory, options: ClusterOptions) {
    this.cluster = new Cluster(suppliedBy(inventory), options);
    this.queues = new Queues(this.cluster);
  }

  admit(workload: Workload, amend?: StageContext['amend']): Admission {
    const { cluster, queues } = this;
    const {
      value: { membership, issues },
      errors,
    } = workload.root.read(() => findManagement(workload, cluster));
    const start: Progress = {
      workload,
      membership,
      readable: false,
      queue: undefined,
      podSets: [],
      assignment: undefined,
      issues,
      errors: workload.errors.concat(errors),
    };
    const end = membership === undefined ? start : throughStages({ ...start, membership }, { cluster, queues, amend });
    return { ...end, verdict: verdictOf(end) };
  }
}
