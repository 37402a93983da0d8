import { Field } from '../resource/field';
import { Inventory } from '../resource/inventory';
import type { Origin, Resource } from '../resource/resource';
import { groupBy } from '../support/collections';
import type { Node } from '../yaml/node';
import { skips, WRITTEN } from './annotations';
import { applyEdit, canApply, type Edit } from './edit';
import { finding, type Finding } from './finding';
import { COMMON } from './findings/common';
import type { KrmFunction, Preview } from './function';
import type { Options } from './options';
import type { WorkloadReport } from './report-types';
import { EMPTY_RECORD, parseRecord, type WrittenRecord } from './tracking/record';
import { isTracked, takeBack, withEdits, withRecord } from './tracking/tracking';

export interface Plan {
  readonly functions: readonly KrmFunction[];
  readonly options: Options;
  /** `check` gives every function the input as it is, and asks for verdicts. `in-place` turns tracking on. */
  readonly mode: 'render' | 'in-place' | 'check';
}

export interface PipelineResult {
  /** The new data of each resource that was edited. */
  readonly changed: ReadonlyMap<Origin, Node>;
  readonly previews: readonly Preview[];
  readonly findings: readonly Finding[];
  readonly workloads: readonly WorkloadReport[];
}

/** A resource between two functions. */
interface State {
  readonly resource: Resource;
  /** Undefined where nothing is tracked. */
  readonly record: WrittenRecord | undefined;
  /** Some of the current function's earlier writes were not taken back. */
  readonly keeps?: boolean;
}

function initialState(resource: Resource, { options, mode }: Plan, findings: Finding[]): State {
  if (resource.isContext || skips(resource) || !isTracked(resource, options, mode === 'in-place')) {
    return { resource, record: undefined };
  }
  const text = resource.annotation(WRITTEN);
  const record = text === undefined ? EMPTY_RECORD : parseRecord(text);
  if (record === undefined) {
    const at = Field.of(resource).at('metadata', 'annotations', WRITTEN);
    findings.push(
      finding(COMMON['unreadable-record'], { at, message: 'this version cannot read the record of earlier writes' }),
    );
  }
  return { resource, record };
}

/** A function starts from the resources without its own earlier writes, and writes again those that still hold. */
function withoutEarlierWrites(fn: KrmFunction, states: readonly State[], options: Options): readonly State[] {
  const wrote = ({ record, resource }: State): boolean =>
    record?.writes.some((write) => write.by === fn.name) === true && !skips(resource, fn.name);
  if (!states.some(wrote)) return states;
  const outOfSight = fn.outOfSight?.({ inventory: new Inventory(states.map(({ resource }) => resource)), options });
  return states.map((state) => {
    const { resource, record } = state;
    if (record === undefined || !wrote(state)) return state;
    const rest = takeBack(
      { root: resource.root, record },
      ({ by, from }) => by === fn.name && (from === undefined || outOfSight?.(resource, from) !== true),
    );
    return {
      resource: resource.with(rest.root),
      record: rest.record,
      keeps: rest.record.writes.some(({ by }) => by === fn.name),
    };
  });
}

function edited({ resource, record }: State, fn: KrmFunction, edits: readonly Edit[]): State {
  return {
    resource: resource.with(edits.reduce(applyEdit, resource.root)),
    record: record && withEdits(record, fn.name, edits),
  };
}

/**
 * Runs functions in order, each on the resources as the earlier ones left them. `frozen` resources are checked and
 * never edited. `onEdits` sees the edits that are applied.
 */
export function runPipeline(
  resources: readonly Resource[],
  plan: Plan,
  frozen: ReadonlySet<Origin>,
  onEdits?: (edits: readonly Edit[]) => void,
): PipelineResult {
  const { options, mode } = plan;
  let findings: Finding[] = [];
  let previews: readonly Preview[] = [];
  let workloads: readonly WorkloadReport[] = [];
  let states: readonly State[] = resources.map((resource) => initialState(resource, plan, findings));
  for (const fn of plan.functions) {
    const before = states;
    const start = withoutEarlierWrites(fn, before, options);
    const all = start.map(({ resource }) => resource);
    const subjects = all.filter((resource) => !resource.isContext && !skips(resource, fn.name));
    const keeping = new Set(start.filter((state) => state.keeps === true).map(({ resource }) => resource));
    const keepsEarlierWrites = (resource: Resource): boolean => keeping.has(resource);
    const outcome = fn.run({
      subjects,
      inventory: new Inventory(all),
      options,
      keepsEarlierWrites,
      wantsVerdicts: mode === 'check',
    });

    const reported = outcome.findings.filter(
      ({ at }) => at === undefined || !(at.resource.isContext || skips(at.resource, fn.name)),
    );
    findings = findings.concat(reported);
    workloads = outcome.workloads ?? workloads;
    if (mode === 'check') continue;

    previews = previews.concat(outcome.previews ?? []);
    const failed = new Set(
      reported.filter(({ severity }) => severity === 'error').map(({ at }) => at?.resource.origin),
    );
    const editsOf = groupBy(outcome.edits.filter(canApply), (edit) => edit.at.resource);
    states = start.map((state, index) => {
      const { origin } = state.resource;
      if (failed.has(origin) || frozen.has(origin)) return before[index] ?? state;
      const edits = editsOf.get(state.resource);
      if (edits === undefined) return state.keeps === true ? { ...state, keeps: false } : state;
      onEdits?.(edits);
      return edited(state, fn, edits);
    });
  }

  const changed = new Map<Origin, Node>();
  for (const { resource, record } of states) {
    if (resource.isEdited) {
      changed.set(resource.origin, record === undefined ? resource.root : withRecord({ root: resource.root, record }));
    } else if (record !== undefined && record !== EMPTY_RECORD) {
      changed.set(resource.origin, withRecord({ root: resource.root, record }));
    }
  }
  for (const { replaces, node } of previews) if (replaces !== undefined) changed.set(replaces.origin, node);
  return { changed, previews: previews.filter(({ replaces }) => replaces === undefined), findings, workloads };
}
