import type { Field } from '../resource/field';
import type { Resource } from '../resource/resource';
import type { FindingType, Severity } from '../support/finding-type';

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
