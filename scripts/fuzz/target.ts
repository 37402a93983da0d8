import { InputError } from '../../src/support/input-error';
import type { Random } from './random';

/** Each target makes an input, hands it to `show`, and throws if the product mishandles it. */
export type Target = (random: Random, show: (input: string) => void) => void;

/** Refusing bad input is right. Refusing our own output is a fault that the check before writing has caught. */
export function unlessRefused<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (!(error instanceof InputError) || /read back|were lost/.test(error.message)) throw error;
    return undefined;
  }
}
