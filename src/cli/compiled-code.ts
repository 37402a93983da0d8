export interface Program {
  readonly hash: string;
  /** Of its source, which is ASCII. */
  readonly length: number;
}

/** The file with a program's source and then V8's compiled code, which serves only the very Node.js that made it. */
export function compiledCodeName({ hash }: Program): string {
  return `krm-propagate-${hash}-${process.version}-${process.platform}-${process.arch}.cache`;
}
