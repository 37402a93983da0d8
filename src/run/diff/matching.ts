import type { FindingEntry, WorkloadEntry } from '../../engine/report-data';
import type { ResourceName } from '../../engine/report-types';
import { groupOf } from '../../resource/resource';
import { groupBy } from '../../support/collections';

export interface Pairing<T> {
  /** For each entry of `after` that has one, its twin in `before`. */
  readonly twins: ReadonlyMap<T, T>;
  readonly onlyBefore: readonly T[];
  readonly onlyAfter: readonly T[];
}

/** Pairs entries off one to one, by each identity in turn, the strictest first. */
export function pairOff<T>(
  before: readonly T[],
  after: readonly T[],
  identities: readonly ((entry: T) => unknown)[],
): Pairing<T> {
  const twins = new Map<T, T>();
  let [onlyBefore, onlyAfter] = [before, after];
  for (const identity of identities) {
    const waiting = groupBy(onlyBefore.toReversed(), (entry) => JSON.stringify(identity(entry)));
    for (const entry of onlyAfter) {
      const twin = waiting.get(JSON.stringify(identity(entry)))?.pop();
      if (twin !== undefined) twins.set(entry, twin);
    }
    const taken = new Set(twins.values());
    onlyBefore = onlyBefore.filter((entry) => !taken.has(entry));
    onlyAfter = onlyAfter.filter((entry) => !twins.has(entry));
  }
  return { twins, onlyBefore, onlyAfter };
}

/** Another version of a kind is the same object. */
function objectOf(name: ResourceName | undefined): unknown {
  return name && [groupOf(name.apiVersion), name.kind, name.namespace, name.name];
}

/** A workload stays the same one when it moves to another file or app. */
export function pairWorkloads(
  before: readonly WorkloadEntry[],
  after: readonly WorkloadEntry[],
): Pairing<WorkloadEntry> {
  return pairOff(before, after, [
    (entry) => [entry.cluster, objectOf(entry), entry.app, entry.file],
    (entry) => [entry.cluster, objectOf(entry), entry.app],
    (entry) => [entry.cluster, objectOf(entry)],
  ]);
}

function withoutFigures(text: string | undefined): string | undefined {
  return text?.replace(/\d+/g, '');
}

/** One finding, as it bears on one resource. A root cause has one of these for each workload that it affects. */
interface Bearing {
  readonly finding: FindingEntry;
  readonly on: ResourceName | undefined;
}

function bearingsOf(findings: readonly FindingEntry[]): Bearing[] {
  return findings.flatMap((finding) => (finding.affects ?? [finding.resource]).map((on) => ({ finding, on })));
}

function subjectOf({ finding: { cluster, code, severity }, on }: Bearing): unknown {
  return [cluster, code, severity, objectOf(on)];
}

/** Never by line. A finding stays the same one when its figures, its place in a list, or its file change. */
const FINDING_IDENTITIES: readonly ((bearing: Bearing) => unknown)[] = [
  (each) => [subjectOf(each), each.finding.app, each.finding.file, each.finding.path, each.finding.lines[0]],
  (each) => [subjectOf(each), each.finding.app, withoutFigures(each.finding.lines[0])],
  (each) => [subjectOf(each), each.finding.app, withoutFigures(each.finding.path) ?? each.finding.file],
  (each) => [subjectOf(each), withoutFigures(each.finding.lines[0])],
];

/** An old cause that reaches one more workload is new. It is resolved once it reaches none of those that it did. */
export function compareFindings(
  before: readonly FindingEntry[],
  after: readonly FindingEntry[],
): { readonly findings: FindingEntry[]; readonly resolved: FindingEntry[] } {
  const { twins, onlyAfter } = pairOff(bearingsOf(before), bearingsOf(after), FINDING_IDENTITIES);
  const remaining = new Set([...twins.values()].map(({ finding }) => finding));
  const added = new Set(onlyAfter.map(({ finding }) => finding));
  // A fault in a queue that no workload uses is on the queue itself, before or after it has workloads.
  const onObjects = (findings: readonly FindingEntry[]): Bearing[] =>
    findings.map((finding) => ({ finding, on: finding.resource }));
  const same = pairOff(onObjects(before), onObjects(after), FINDING_IDENTITIES.slice(0, 1));
  for (const [{ finding: now }, { finding: earlier }] of same.twins) {
    remaining.add(earlier);
    if (now.affects === undefined) added.delete(now);
  }
  return { findings: after.filter((each) => added.has(each)), resolved: before.filter((each) => !remaining.has(each)) };
}
