import type { FindingEntry } from '../engine/report-data';
import { groupBy } from '../support/collections';

/** Two findings read better in full. */
const FEWEST_IN_A_GROUP = 3;

/** Findings that say the same, in different places. */
export type Group = readonly [FindingEntry, ...FindingEntry[]];

function isRepeated(findings: readonly FindingEntry[]): findings is Group {
  return findings.length >= FEWEST_IN_A_GROUP;
}

/** In the order in which each is first seen. */
export function groupRepeats(findings: readonly FindingEntry[]): Group[] {
  const groups = groupBy(findings, ({ severity, code, lines, remedy, fails }) =>
    JSON.stringify([severity, code, lines, remedy, fails]),
  );
  return [...groups.values()].flatMap((group) =>
    isRepeated(group) ? [group] : group.map((finding): Group => [finding]),
  );
}

/** What a reader must see whole. `--quiet` prints only these. */
export function isSerious({ severity, fails }: FindingEntry): boolean {
  return fails || severity === 'error';
}
