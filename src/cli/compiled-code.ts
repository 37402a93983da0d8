/** The file of V8's compiled code, which serves only this program under the very Node.js that made it. */
export function compiledCodeName(programHash: string): string {
  return `krm-propagate-${programHash}-${process.version}-${process.platform}-${process.arch}.cache`;
}
