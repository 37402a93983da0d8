import type { Edit } from '../engine/edit';
import { type PipelineResult, type Plan, runPipeline } from '../engine/pipeline';
import { fails, type Reported, reportFindings } from '../engine/report';
import type { Input } from '../io/input';
import { duplicateFindings } from '../manifests/input-checks';
import { drawsIn } from '../manifests/interest';
import { emptyStock, load, type LoadedInput, type Stock } from '../manifests/load';
import type { Resource } from '../resource/resource';
import { InputError } from '../support/input-error';

export interface Processed extends Omit<PipelineResult, 'findings'> {
  readonly reported: readonly Reported[];
  /** There is a finding at or above `failOn`. */
  readonly failed: boolean;
}

/** In the order of the input. */
export function resourcesFor({ read, dormant }: Stock, mode: Plan['mode']): readonly Resource[] {
  if (dormant.length === 0 || (mode !== 'check' && !read.some(drawsIn))) return read;
  return [...read, ...dormant].sort((left, right) => left.origin.index - right.origin.index);
}

export function processStock(stock: Stock, plan: Plan, onEdits?: (edits: readonly Edit[]) => void): Processed {
  const { findings, ...result } = runPipeline(resourcesFor(stock, plan.mode), plan, new Set(stock.frozen), onEdits);
  const reported = reportFindings(
    [...stock.findings, ...duplicateFindings(stock.resources), ...findings],
    plan.options,
  );
  return { ...result, reported, failed: fails(reported, plan.options) };
}

export interface Manifests {
  readonly stock: Stock;
  /** Without the context. */
  readonly inputs: readonly LoadedInput[];
}

/** Reads plain manifests. Without a resource among them, an empty output could make a host prune everything. */
export function loadManifests(inputs: readonly Input[], namespace: string | undefined, where: string): Manifests {
  const stock = emptyStock();
  const loaded = inputs.map((input) => load(input, stock, () => namespace));
  if (stock.resources.every((resource) => resource.isContext)) {
    const passedOver = stock.findings.flatMap(({ place }) => place?.file ?? []);
    const why =
      passedOver.length > 0
        ? `; ${[...new Set(passedOver)].slice(0, 5).join(', ')} has neither apiVersion nor kind`
        : '';
    const only = stock.resources.some(({ origin }) => !origin.external) ? ' other than local-config ones' : '';
    throw new InputError(`${where}: there are no Kubernetes resources${only}${why}`);
  }
  return { stock, inputs: loaded.filter(({ input }) => !input.external) };
}
