import type { Severity } from '../support/finding-type';

/** What `check --format json` prints and the API returns. The keys are public. */

export interface ResourceName {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string | undefined;
  /** `metadata.name`, else `metadata.generateName`. */
  readonly name: string;
}

export interface PodSetReport {
  readonly name: string;
  readonly count: number;
  /** The pod set's total, by resource. */
  readonly usage: Readonly<Record<string, string>>;
  /** Kueue's choice on an idle cluster, by resource. */
  readonly flavors: Readonly<Record<string, string>>;
  /** All that Kueue could ever choose, by resource. */
  readonly candidates: Readonly<Record<string, readonly string[]>>;
}

export interface WorkloadReport extends ResourceName {
  readonly verdict: 'admissible' | 'inadmissible' | 'held' | 'unknown' | 'unqueued';
  readonly podSets: readonly PodSetReport[];
}

export interface FindingReport {
  readonly code: string;
  readonly severity: Severity;
  readonly message: string;
  readonly remedy: string;
  readonly resource?: ResourceName | undefined;
  readonly path?: string | undefined;
  readonly file?: string | undefined;
  readonly line?: number | undefined;
  readonly column?: number | undefined;
  /** The workloads that one root cause affects. */
  readonly affects?: readonly ResourceName[] | undefined;
}
