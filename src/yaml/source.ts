import type { Node } from './node';
import { lineEnding } from './text';

export interface Position {
  readonly line: number;
  readonly column: number;
}

/** For a text that a program built: the user's file behind an offset into `object`, whose document is at `at` in the text. */
export type Locator = (
  object: Node,
  offset: number,
  at: number,
) => ({ readonly file: string } & Partial<Position>) | undefined;

/** A text that was read, under the name that messages call it by. */
export class Source {
  readonly name: string;
  readonly text: string;
  readonly locate: Locator | undefined;
  private lineStarts: number[] | undefined;
  private firstLineEnding: string | undefined;

  constructor(name: string, text: string, locate?: Locator) {
    this.locate = locate;
    this.name = name;
    this.text = text;
  }

  /** What inserted lines end with. */
  get eol(): string {
    return (this.firstLineEnding ??= lineEnding(this.text));
  }

  /** Lines and columns count from 1. */
  position(offset: number): Position {
    this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\r\n?|\n/g), (match) => match.index + match[0].length)];
    let low = 0;
    let high = this.lineStarts.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (this.lineStarts[low] ?? 0) + 1 };
  }

  place(offset: number): string {
    const { line, column } = this.position(offset);
    return `${this.name}:${line}:${column}`;
  }
}
