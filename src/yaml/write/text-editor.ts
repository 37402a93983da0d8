import type { Mapping, Node, Sequence } from '../node';
import {
  columnOf,
  endsWithBreak,
  isBreak,
  isFirstOnLine,
  lineAfter,
  lineStart,
  nextToken,
  skipBlanksBack,
} from '../text';
import {
  blockEntry,
  emitBlock,
  emitFlow,
  flowEntry,
  type FlowStyle,
  type Layout,
  nestedColumn,
  takesLines,
} from './emit';
import { commentsAround, endsInOpenBlockScalar } from './extent';

type Collection = Mapping | Sequence;

/** Where a node is written: the entry of its parent that holds it. */
export interface Slot {
  readonly parent: Collection | undefined;
  readonly mark: number;
  readonly flow: FlowStyle | undefined;
}

export interface NewEntry {
  /** Undefined for a list item. */
  readonly key: string | undefined;
  readonly value: Node;
}

interface Change {
  readonly start: number;
  readonly end: number;
  readonly text: string;
  /** Whole lines, which need a line break before them at the end of a text that has none. */
  readonly lines?: boolean;
}

function writtenValues(node: Collection): readonly Node[] {
  return node.kind === 'mapping' ? (node.written ?? node).values : node.items;
}

/** Replaces, removes and appends entries in YAML text, in its own style, and leaves every other byte alone. */
export class TextEditor {
  private readonly text: string;
  private readonly layout: Layout;
  private readonly changes: Change[] = [];

  constructor(text: string, layout: Layout) {
    this.text = text;
    this.layout = layout;
  }

  /** The style of a collection's entries; undefined in block style. */
  flowStyle(node: Collection, outer: FlowStyle | undefined): FlowStyle | undefined {
    if (node.bracket < 0) return undefined;
    const { text } = this;
    const last = node.marks.at(-1);
    const json = outer?.json === true || (node.kind === 'mapping' && text[node.marks[0] ?? -1] === '"');
    if (last === undefined) return { json, lines: outer?.lines };
    if (!isFirstOnLine(text, last)) return { json };
    const indent = text.slice(lineStart(text, last), last);
    const closing = isFirstOnLine(text, node.end - 1) ? columnOf(text, node.end - 1) : indent.length;
    return { json, lines: { eol: this.layout.eol, indent, step: indent.slice(closing) || '  ' } };
  }

  /** Whether entries can be removed and added one by one, short of writing the collection again. */
  canRestructure(node: Collection, removed: ReadonlySet<number>, added: number): boolean {
    if (node.bracket >= 0) return node.kind === 'sequence' || this.text[node.bracket] === '{';
    if (removed.size < node.marks.length) return true;
    return added > 0 && isFirstOnLine(this.text, node.marks[0] ?? 0);
  }

  /** Whether a pair has its colon. `{a}` and `? a` do not, so no value can be put after them. */
  hasColon(value: Node): boolean {
    return value.start < value.end || this.text[value.start - 1] === ':';
  }

  replace(node: Node, wanted: Node, slot: Slot): void {
    const { text, layout } = this;
    const space = slot.parent !== undefined && node.start === node.end ? ' ' : '';
    const endedLine = isBreak(text.charCodeAt(node.end - 1)) ? layout.eol : '';
    const underKey = slot.parent?.kind === 'mapping' && slot.flow === undefined;
    if (slot.flow !== undefined || !takesLines(wanted)) {
      const spelt = emitFlow(wanted, slot.flow ?? { json: false }) + endedLine;
      if (underKey && isFirstOnLine(text, node.start)) this.replaceNested(node, spelt, slot);
      else this.change(node.start, node.end, space + spelt);
    } else if (underKey) {
      const ownLine = isFirstOnLine(text, node.start);
      const start = ownLine ? lineStart(text, node.start) : skipBlanksBack(text, node.start);
      if (ownLine) this.removeLines(start, node);
      else this.change(start, node.end, endedLine);
      this.insertLines(node.end, emitBlock(wanted, nestedColumn(wanted, columnOf(text, slot.mark), layout), layout));
    } else {
      const column = columnOf(text, node.start) + space.length;
      const lines = emitBlock(wanted, column, layout);
      this.change(node.start, node.end, space + lines.slice(column, -layout.eol.length) + endedLine);
    }
  }

  /** Puts a one-line value in place of one that began on a line of its own. */
  private replaceNested(node: Node, spelt: string, slot: Slot): void {
    const { text } = this;
    const start = lineStart(text, node.start);
    const comments = this.commentLines(start, node.end, node, columnOf(text, slot.mark));
    if (comments !== '') this.insertLines(node.end, comments);
    const colon = text.slice(slot.mark, start).trimEnd();
    if (colon.endsWith(':') && !colon.includes('#')) this.change(slot.mark + colon.length, node.end, ` ${spelt}`);
    else this.change(start, node.end, ' '.repeat(columnOf(text, slot.mark) + this.layout.mapIndent) + spelt);
  }

  restructure(node: Collection, removed: ReadonlySet<number>, added: readonly NewEntry[], flow?: FlowStyle): void {
    if (flow === undefined) this.restructureBlock(node, removed, added);
    else this.restructureFlow(node, removed, added, flow);
  }

  private restructureBlock(node: Collection, removed: ReadonlySet<number>, added: readonly NewEntry[]): void {
    const { text } = this;
    const values = writtenValues(node);
    const first = node.marks[0] ?? 0;
    // After a dash the first key shares its line, and the first that stays moves up to take its place.
    let skipped = 0;
    if (!isFirstOnLine(text, first)) while (removed.has(skipped)) skipped++;
    if (skipped > 0) this.change(first, node.marks[skipped] ?? first, '');
    for (const index of removed) {
      const value = values[index];
      if (index >= skipped && value !== undefined) this.removeLines(lineStart(text, node.marks[index] ?? 0), value);
    }
    const column = columnOf(text, first);
    const lines = added.map(({ key, value }) => blockEntry(key, value, column, this.layout));
    if (lines.length === 0) return;
    // To kustomize, a line break after such a scalar would be a part of it. The order of keys is free.
    const last = node.marks.at(-1) ?? first;
    const goesBefore =
      node.kind === 'mapping' && removed.size === 0 && isFirstOnLine(text, last) && endsInOpenBlockScalar(text, node);
    if (goesBefore) this.change(lineStart(text, last), lineStart(text, last), lines.join(''));
    else this.insertLines(node.end, lines.join(''));
  }

  private restructureFlow(
    node: Collection,
    removed: ReadonlySet<number>,
    added: readonly NewEntry[],
    flow: FlowStyle,
  ): void {
    const values = writtenValues(node);
    const lastKept = node.marks.findLastIndex((_, index) => !removed.has(index));
    for (const index of removed) {
      if (index < lastKept) this.change(node.marks[index] ?? 0, node.marks[index + 1] ?? 0, '');
    }
    const end = values.at(-1)?.end ?? node.bracket + 1;
    if (lastKept >= 0) {
      const gap = flow.lines === undefined ? ', ' : `,${flow.lines.eol}${flow.lines.indent}`;
      const entries = added.map(({ key, value }) => gap + flowEntry(key, value, flow));
      this.change(values[lastKept]?.end ?? end, end, entries.join(''));
      return;
    }
    const entries = added.map(({ key, value }) => flowEntry(key, value, { json: flow.json }));
    const comma = nextToken(this.text, end);
    const through = this.text.slice(end, node.end - 1).trim() === '' && removed.size > 0 ? node.end - 1 : end;
    this.change(node.bracket + 1, this.text[comma] === ',' ? comma + 1 : through, entries.join(', '));
  }

  /** Removes the lines from `start` to the end of `node`, but for their comments. */
  private removeLines(start: number, node: Node): void {
    const end = lineAfter(this.text, node.end);
    this.change(start, end, this.commentLines(start, end, node, nextToken(this.text, start) - start));
  }

  private commentLines(start: number, end: number, node: Node, column: number): string {
    const line = (comment: string): string => ' '.repeat(column) + comment + this.layout.eol;
    return commentsAround(this.text, start, end, node).map(line).join('');
  }

  private insertLines(after: number, lines: string): void {
    const at = lineAfter(this.text, after);
    this.changes.push({ start: at, end: at, text: lines, lines: true });
  }

  private change(start: number, end: number, text: string): void {
    this.changes.push({ start, end, text });
  }

  /** Changes at one offset keep their order, so the inner of two collections that end together comes first. */
  result(): string {
    let result = '';
    let at = 0;
    for (const change of this.changes.sort((left, right) => left.start - right.start)) {
      result += this.text.slice(at, Math.max(at, change.start));
      const atOpenEnd = change.start === this.text.length && !endsWithBreak(this.text);
      if (change.lines === true && atOpenEnd && !endsWithBreak(result)) {
        result += this.layout.eol;
      }
      result += change.text;
      at = Math.max(at, change.end);
    }
    return result + this.text.slice(at);
  }
}
