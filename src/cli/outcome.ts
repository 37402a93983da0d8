import type { Reported } from '../engine/report';

/** What a command has to say. Nothing is printed before all of it is known. */
export interface CommandOutcome {
  readonly stdout: string;
  /** For stderr. */
  readonly findings?: readonly Reported[];
  readonly notes?: readonly string[];
  readonly failed?: boolean;
}

export function withoutNotes(reported: readonly Reported[]): Reported[] {
  return reported.filter(({ finding }) => finding.severity !== 'info');
}
