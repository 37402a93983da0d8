import type { Mapping, Node, Scalar, ScalarType, Sequence } from '../node';
import { plainType } from '../scalars';
import { KeyList } from './key-list';

/**
 * A short cut for the YAML that tools and most people write: block maps and lists, one-line scalars and brackets,
 * and `|` blocks. It gives up on all else, faults included, which leaves the text to js-yaml. Where it does not give
 * up, its tree is the very one that `compose` builds, offsets and all; the fuzzer holds it to that.
 */

const KEY = /(?!(?:y|n|yes|no|on|off|true|false|null):)[a-z_][\w./-]*(?=:[ \r\n])/iy;
const PLAIN = /(?:[\w./$~]|-(?=[!-~]))[!-9;-~]*(?:(?::(?=[!-~])| +(?=[!"$-9;-~]))[!-9;-~]*){0,999}/y;
const FLOW_PLAIN = /\w[\w./-]*(?=[,\]}]|: | [\]}])/y;
const QUOTED = /"[ !#-[\]-~]*"|'[ -&(-~]*'/y;
const LINE_END = /(?: +(?:#[^\r\n\0\x85\u2028\u2029]*)?)?(?:\r?\n|$)/y;
const EMPTY_LINE = /(?:#[^\r\n\0\x85\u2028\u2029]*)?\r?\n/y;
const LITERAL_HEADER = /\|-?\n/y;
const LITERAL_LINE = /[!-~][\t -~]*\n+/y;

const [BLOCK_KEYS, FLOW_KEYS] = [KeyList.start(), KeyList.start()];
const DEEPEST = 64;
const [LINE_FEED, SPACE, DASH] = [0x0a, 0x20, 0x2d];

/** Made only once, since giving up must be cheap. */
const GIVE_UP = new Error('not for the short cut');

function scalarAt(start: number, end: number, type: ScalarType, text: string): Scalar {
  return { kind: 'scalar', start, end, aliasOf: undefined, type, text, tag: undefined };
}

/** Holds the entries of the open collections, so that each finished one gets arrays of just its size. */
class Entries {
  private readonly values: Node[] = [];
  private readonly marks: number[] = [];
  size = 0;

  add(mark: number, value: Node): void {
    this.values[this.size] = value;
    this.marks[this.size++] = mark;
  }

  /** Closes the map, or without keys the list, whose entries begin at `from`. In block style it ends with its last value. */
  close(keyList: KeyList | undefined, from: number, start: number, bracketEnd?: number): Mapping | Sequence {
    const values = this.values.slice(from, this.size);
    const marks = this.marks.slice(from, this.size);
    const end = bracketEnd ?? values[values.length - 1]?.end ?? start;
    const bracket = bracketEnd === undefined ? -1 : start;
    this.size = from;
    if (keyList === undefined) {
      return { kind: 'sequence', start, end, aliasOf: undefined, bracket, marks, items: values };
    }
    const { keys, hasRepeats } = keyList.all;
    if (hasRepeats) throw GIVE_UP;
    return { kind: 'mapping', start, end, aliasOf: undefined, bracket, marks, keys, values, written: undefined };
  }
}

class QuickReader {
  private readonly text: string;
  private readonly entries = new Entries();
  /** The next character to read. */
  private at = 0;
  /** The column of `at`, at the start of a line's content; -1 at the end of the text. */
  private column = 0;

  constructor(text: string) {
    this.text = text;
  }

  document(): Node {
    if (this.text.startsWith('---')) this.at = 3;
    if (this.at > 0) this.endLine();
    else this.findContent();
    const root = this.block(0, BLOCK_KEYS);
    if (this.column >= 0) throw GIVE_UP;
    return root;
  }

  private take(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return false;
    this.at = pattern.lastIndex;
    return true;
  }

  private code(): number {
    return this.at < this.text.length ? this.text.charCodeAt(this.at) : -1;
  }

  /** Returns how many there were. */
  private skipSpaces(): number {
    const { text, at: from } = this;
    let at = from;
    while (at < text.length && text.charCodeAt(at) === SPACE) at++;
    this.at = at;
    return at - from;
  }

  /** From the start of a line, past empty and comment lines. Only a character below the dash can begin one. */
  private findContent(): void {
    do this.column = this.skipSpaces();
    while (this.code() < DASH && this.take(EMPTY_LINE));
    if (this.code() < 0) this.column = -1;
  }

  private atLineEnd(): boolean {
    if (this.code() === LINE_FEED) this.at++;
    else if ((this.code() === SPACE && this.text.charCodeAt(this.at + 1) >= DASH) || !this.take(LINE_END)) return false;
    this.findContent();
    return true;
  }

  private endLine(): void {
    if (!this.atLineEnd()) throw GIVE_UP;
  }

  private atDash(): boolean {
    return this.code() === DASH && this.text.charCodeAt(this.at + 1) === SPACE;
  }

  /** The map or list that begins here. */
  private block(depth: number, emptyList: KeyList): Node {
    const { at: start, column, entries } = this;
    const from = entries.size;
    const isList = this.atDash();
    let keys = isList ? undefined : emptyList;
    if (depth > DEEPEST) throw GIVE_UP;
    do {
      const mark = this.at;
      keys &&= this.key(keys);
      entries.add(mark, keys === undefined ? this.item(column, depth, emptyList) : this.value(column, depth, keys));
    } while (this.column === column && this.atDash() === isList);
    if (this.column > column) throw GIVE_UP;
    return entries.close(keys, from, start);
  }

  /** Moves past a key and its colon. Its spelling takes in the blank after that. */
  private key(before: KeyList): KeyList {
    const { text, at } = this;
    let keys = before.followedAt(text, at);
    if (keys === undefined && !this.take(KEY)) throw GIVE_UP;
    keys ??= before.followedBy(text.slice(at, this.at), text.slice(at, this.at + 2));
    this.at = at + keys.spelling.length - 1;
    return keys;
  }

  private item(column: number, depth: number, emptyList: KeyList): Node {
    this.at++;
    this.column = column + 1 + this.skipSpaces();
    KEY.lastIndex = this.at;
    return KEY.test(this.text) ? this.block(depth + 1, emptyList) : this.inline(column, depth);
  }

  private value(column: number, depth: number, keys: KeyList): Node {
    const afterColon = this.at;
    if (!this.atLineEnd()) {
      this.skipSpaces();
      return this.inline(column, depth);
    }
    const isNested = this.column > column || (this.column === column && this.atDash());
    return isNested ? this.block(depth + 1, keys.inner) : scalarAt(afterColon, afterColon, 'null', '');
  }

  /** A value that begins on its key's or dash's line. */
  private inline(column: number, depth: number): Node {
    if (this.text[this.at] === '|') return this.literal(column);
    const node = this.oneLine(PLAIN, depth);
    this.endLine();
    return node;
  }

  private oneLine(plain: RegExp, depth: number): Node {
    const { at: start, text } = this;
    if (this.take(plain)) {
      const spelt = text.slice(start, this.at);
      return scalarAt(start, this.at, plainType(spelt), spelt);
    }
    if (this.take(QUOTED)) return scalarAt(start, this.at, 'string', text.slice(start + 1, this.at - 1));
    if (depth > DEEPEST || (text[start] !== '{' && text[start] !== '[')) throw GIVE_UP;
    return text[start] === '{' ? this.brackets(FLOW_KEYS, '}', depth) : this.brackets(undefined, ']', depth);
  }

  private brackets(emptyList: KeyList | undefined, close: string, depth: number): Node {
    const { text, entries } = this;
    const [start, from] = [this.at++, entries.size];
    let keys = emptyList;
    for (this.skipSpaces(); text[this.at] !== close; this.skipSpaces()) {
      const mark = this.at;
      if (keys !== undefined) {
        const key = this.oneLine(FLOW_PLAIN, DEEPEST + 1);
        if (key.kind !== 'scalar' || key.type !== 'string' || text[this.at++] !== ':') throw GIVE_UP;
        keys = keys.followedAt(text, mark) ?? keys.followedBy(key.text, text.slice(mark, this.at));
      }
      this.skipSpaces();
      entries.add(mark, this.oneLine(FLOW_PLAIN, depth + 1));
      this.skipSpaces();
      if (text[this.at] === ',') this.at++;
      else if (text[this.at] !== close) throw GIVE_UP;
    }
    return entries.close(keys, from, start, ++this.at);
  }

  private literal(column: number): Node {
    const { at: start, text } = this;
    if (!this.take(LITERAL_HEADER)) throw GIVE_UP;
    let end = this.at;
    let content = '';
    const indent = this.skipSpaces();
    if (indent <= column) throw GIVE_UP;
    for (let spaces = indent; spaces >= indent; spaces = this.skipSpaces()) {
      if (!this.take(LITERAL_LINE)) throw GIVE_UP;
      content += text.slice(end + indent, this.at);
      end = this.at;
    }
    // A line of blanks would belong to the scalar.
    if (this.code() <= SPACE && end < text.length) throw GIVE_UP;
    this.at = end;
    this.findContent();
    let length = content.length;
    while (content[length - 1] === '\n') length--;
    return scalarAt(start, end, 'string', content.slice(0, text[start + 1] === '-' ? length : length + 1));
  }
}

export function quickRead(text: string): Node | undefined {
  try {
    return new QuickReader(text).document();
  } catch (error) {
    if (error !== GIVE_UP) throw error;
    return undefined;
  }
}
