/** V8's one copy of a text. It compares by address, and does not keep alive the text that it was cut from. */
export function interned(text: string): string {
  return Object.keys({ __proto__: null, [text]: true })[0] ?? text;
}
