import type { Data } from '../yaml/node';
import type { Field } from './field';

/** The one right repair of a finding. It is made only where the user's file holds the value that `at` has. */
export type Fix =
  | { readonly op: 'remove'; readonly at: Field }
  | { readonly op: 'replace'; readonly at: Field; readonly value: Data }
  /** `to` is a free key in the same resource. Within one map, this renames the key. */
  | { readonly op: 'move'; readonly at: Field; readonly to: Field };
