/** Input, options or usage that cannot be worked with. The message names the place and the cause. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
}
