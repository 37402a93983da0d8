import { describeResource, type Resource } from '../resource/resource';
import { ignores, skips } from './annotations';
import type { Finding } from './finding';
import type { Options } from './options';
import { placeOf } from './places';
import type { FindingReport } from './report-types';

/** How many of the workloads that a finding affects are named in its message. */
const NAMED_WORKLOADS = 10;

/** A finding as it is shown. `lines` is its message, a line at a time. */
export interface Reported {
  readonly finding: FindingReport;
  readonly lines: readonly string[];
  readonly resource: Resource | undefined;
}

export function listResources(resources: readonly Resource[]): string {
  const more = resources.length - NAMED_WORKLOADS;
  return resources.slice(0, NAMED_WORKLOADS).map(describeResource).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Applies `severity`, `ignore` and `skip`, drops repeats, and puts findings in the order of the input. */
export function reportFindings(findings: readonly Finding[], { severity: levels = {} }: Options): Reported[] {
  const seen = new Set<string>();
  const reported: (Reported & { readonly order: number })[] = [];
  for (const { type, at, message, details = [], affects, ...rest } of findings) {
    const { code } = type;
    const resource = at?.resource;
    const severity = levels[code] ?? rest.severity;
    if (severity === 'off' || (resource !== undefined && (ignores(resource, code) || skips(resource)))) continue;
    const place = rest.place ?? (at && placeOf(at.resource, at.offset));
    const path = at?.pathText === '' ? undefined : at?.pathText;
    const order = resource?.origin.index ?? -1;
    const identity = JSON.stringify([order, path ?? place, code, message]);
    if (seen.size === seen.add(identity).size) continue;
    const finding: FindingReport = {
      code,
      severity,
      message: details.length === 0 ? message : `${message}${message.endsWith('?') ? '' : ':'} ${details.join('; ')}`,
      remedy: rest.remedy ?? type.remedy,
      resource: resource?.ref,
      path,
      ...place,
      affects: affects?.map(({ ref }) => ref),
    };
    reported.push({ finding, lines: [message, ...details], resource, order });
  }
  return reported.sort(
    (left, right) =>
      left.order - right.order || (left.order < 0 ? 0 : (left.finding.line ?? 0) - (right.finding.line ?? 0)),
  );
}

export function fails(reported: readonly Reported[], { failOn = 'error' }: Options): boolean {
  if (failOn === 'never') return false;
  return reported.some(({ finding: { severity } }) => severity === 'error' || severity === failOn);
}
