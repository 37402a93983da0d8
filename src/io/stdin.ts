import { decode } from './encoding';
import type { Input } from './input';
import type { ByteBudget } from './read-bytes';

export const STDIN = '-';
export const STDIN_NAME = '<stdin>';

export function readStdin(budget: ByteBudget, form: Input['form'], external = false): Input {
  return { name: STDIN_NAME, ...decode(STDIN_NAME, budget.readDescriptor(STDIN_NAME, 0)), form, external };
}
