import type { Field } from '../resource/field';
import type { Resource } from '../resource/resource';
import type { Severity } from './options';

/** One definition feeds results, reports, `explain` and the reference page. */
export interface FindingType {
  /** Users filter on it: never rename or reuse one. */
  readonly code: string;
  readonly severity: Severity;
  readonly about: string;
  readonly remedy: string;
}

export function defineFindings<Code extends string>(
  types: Record<Code, Omit<FindingType, 'code'>>,
): Record<Code, FindingType> {
  const entries = Object.entries<Omit<FindingType, 'code'>>(types).map(([code, type]) => [code, { code, ...type }]);
  return Object.fromEntries(entries) as Record<Code, FindingType>;
}

/** A place outside any resource. */
export interface FilePlace {
  readonly file: string;
  readonly line?: number | undefined;
  readonly column?: number | undefined;
}

export interface Detail {
  readonly at?: Field | undefined;
  /** Where `at` is not precise enough, or there is no resource. */
  readonly place?: FilePlace | undefined;
  readonly message: string;
  /** Further lines of the message. */
  readonly details?: readonly string[] | undefined;
  /** In place of the type's. */
  readonly remedy?: string | undefined;
  /** In place of the type's, where this case is less certain. */
  readonly severity?: Severity | undefined;
  /** The workloads that one root cause affects. */
  readonly affects?: readonly Resource[] | undefined;
}

export interface Finding extends Detail {
  readonly type: FindingType;
  readonly severity: Severity;
}

export function finding(
  type: FindingType,
  { at, place, message, details, remedy, severity, affects }: Detail,
): Finding {
  return { type, at, place, message, details, remedy, severity: severity ?? type.severity, affects };
}
