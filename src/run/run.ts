import { type PipelineResult, type Plan, runPipeline } from '../engine/pipeline';
import { fails, type Reported, reportFindings } from '../engine/report';
import type { Input } from '../io/input';
import { duplicateFindings, withoutReplaced } from '../manifests/input-checks';
import { type LoadedInput, Loader } from '../manifests/load';
import { type ResourceSet, resourceSet } from '../manifests/resource-set';
import { InputError } from '../support/input-error';

export interface RunResult extends Omit<PipelineResult, 'findings'> {
  readonly reported: readonly Reported[];
  /** There is a finding at or above `failOn`. */
  readonly failed: boolean;
}

export interface RunPlan extends Plan {
  /** Of two resources of one identity the host takes the last, as Argo CD does. */
  readonly lastWins?: boolean;
}

export function processResources(set: ResourceSet, plan: RunPlan): RunResult {
  const read = plan.lastWins === true ? withoutReplaced(set.read) : set.read;
  const { findings, ...result } = runPipeline(read, plan, set.frozen);
  const reported = reportFindings(
    [...set.findings, ...duplicateFindings(set.resources, plan), ...findings],
    plan.options,
  );
  return { ...result, reported, failed: fails(reported, plan.options) };
}

export interface LoadedManifests {
  readonly set: ResourceSet;
  /** Without the context. */
  readonly inputs: readonly LoadedInput[];
}

/** Reads plain manifests. Without a resource among them, an empty output could make a host prune everything. */
export function loadManifests(inputs: readonly Input[], namespace: string | undefined, where: string): LoadedManifests {
  const loader = new Loader();
  const loaded = inputs.map((input) => loader.load(input, namespace));
  const set = resourceSet(loaded);
  if (set.resources.every((resource) => resource.isContext)) {
    const passedOver = set.findings.flatMap(({ place }) => place?.file ?? []);
    const why =
      passedOver.length > 0
        ? `; ${[...new Set(passedOver)].slice(0, 5).join(', ')} has neither apiVersion nor kind`
        : '';
    const only = set.resources.some(({ origin }) => !origin.external) ? ' other than local-config ones' : '';
    throw new InputError(`${where}: there are no Kubernetes resources${only}${why}`);
  }
  return { set, inputs: loaded.filter(({ input }) => !input.external) };
}
