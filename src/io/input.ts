import type { Locator } from '../yaml/source';
import type { Encoding } from './encoding';

/** One text to read. */
export interface Input {
  readonly name: string;
  readonly text: string;
  readonly encoding: Encoding;
  /** `built` is kustomize's or Helm's output, whose lines are not a file's. */
  readonly form: 'file' | 'stream' | 'built' | 'resource-list';
  /** Given with `--context`. */
  readonly external: boolean;
  readonly locate?: Locator | undefined;
  /** The release name that Helm was given, if nobody chose it. */
  readonly assumedRelease?: string | undefined;
}

export interface ChangedInput {
  readonly input: Input;
  readonly text: string;
}
