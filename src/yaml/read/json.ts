import { SyntaxFault, tooDeep } from '../errors';
import { MAX_DEPTH } from '../limits';
import { resolveMapping } from '../merge';
import type { Node, ScalarType } from '../node';
import { inTextOrder, plainTree, type RepeatedKey, type Tree } from '../tree';
import type { Span } from './split';

/**
 * kubectl reads a stream that is JSON throughout as JSON, which differs from YAML in its escapes and line breaks.
 * `JSON.parse` would give no positions, round large numbers and hide a repeated key.
 */

const [QUOTE, COMMA, COLON, BACKSLASH, SPACE] = [0x22, 0x2c, 0x3a, 0x5c, 0x20];
const [OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = [0x5b, 0x5d, 0x7b, 0x7d];
const BLANKS = /[ \t\r\n]*/y;
const UNESCAPED = /[ !#-[\]-\uFFFF]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null/y;
const LITERAL_TYPES: Readonly<Record<string, ScalarType>> = { t: 'boolean', f: 'boolean', n: 'null' };
/** Files that were joined bring their byte order marks along. */
const BETWEEN_VALUES = /[ \t\r\n\uFEFF]*/y;

/** One of the objects at the top of a stream, with the white space after it. */
export interface JsonDocument extends Span {
  /** Where its `items` key is and where each item is, if that is a list with any. */
  readonly list: { readonly key: number; readonly items: readonly Span[] } | undefined;
}

class JsonReader {
  readonly repeatedKeys: RepeatedKey[] = [];
  private readonly text: string;
  private at = 0;

  constructor(text: string) {
    this.text = text;
  }

  private fault(expected: string): SyntaxFault {
    const cut = this.at >= this.text.length;
    return new SyntaxFault(this.at, cut ? 'unexpected end of the text: it is cut short' : `expected ${expected}`);
  }

  private take(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return false;
    this.at = pattern.lastIndex;
    return true;
  }

  /** The next character that is not white space. */
  private peek(): number {
    const code = this.text.charCodeAt(this.at);
    if (code > SPACE) return code;
    if (code === SPACE && this.text.charCodeAt(this.at + 1) > SPACE) this.at++;
    else this.take(BLANKS);
    return this.text.charCodeAt(this.at);
  }

  atEnd(): boolean {
    return this.take(BETWEEN_VALUES) && this.at === this.text.length;
  }

  /** Moves past an opening bracket, to the first entry if there is one. */
  private open(close: number, depth: number): boolean {
    if (depth >= MAX_DEPTH) throw tooDeep(this.at);
    this.at++;
    if (this.peek() !== close) return true;
    this.at++;
    return false;
  }

  /** Moves on to the next entry, or past the closing bracket. */
  private more(close: number): boolean {
    const code = this.peek();
    if (code !== COMMA && code !== close) throw this.fault(`"," or "${String.fromCharCode(close)}"`);
    this.at++;
    if (code === COMMA) this.peek();
    return code === COMMA;
  }

  /** Returns whether it holds an escape. */
  private skipString(): boolean {
    if (this.text.charCodeAt(this.at) !== QUOTE) throw this.fault('a key in double quotes');
    this.at++;
    let escaped = false;
    for (this.take(UNESCAPED); this.text.charCodeAt(this.at) === BACKSLASH && this.take(ESCAPE); this.take(UNESCAPED)) {
      escaped = true;
    }
    if (this.text.charCodeAt(this.at) !== QUOTE) throw this.fault('a closing quote, or a valid escape');
    this.at++;
    return escaped;
  }

  private string(): string {
    const start = this.at;
    if (!this.skipString()) return this.text.slice(start + 1, this.at - 1);
    return String(JSON.parse(this.text.slice(start, this.at))).replace(/\p{Surrogate}/gu, '\uFFFD');
  }

  private skipColon(): void {
    if (this.peek() !== COLON) throw this.fault('":"');
    this.at++;
  }

  private skip(depth: number): void {
    const first = this.peek();
    if (first === QUOTE) this.skipString();
    else if (first === OPEN_LIST) {
      for (let more = this.open(CLOSE_LIST, depth); more; more = this.more(CLOSE_LIST)) this.skip(depth + 1);
    } else if (first === OPEN_MAP) {
      for (let more = this.open(CLOSE_MAP, depth); more; more = this.more(CLOSE_MAP)) {
        this.skipString();
        this.skipColon();
        this.skip(depth + 1);
      }
    } else if (!this.take(LITERAL)) throw this.fault('a value');
  }

  value(depth: number): Node {
    const first = this.peek();
    if (first === OPEN_MAP) return this.mapping(depth);
    if (first === OPEN_LIST) return this.sequence(depth);
    const start = this.at;
    if (first !== QUOTE && !this.take(LITERAL)) throw this.fault('a value');
    const text = first === QUOTE ? this.string() : this.text.slice(start, this.at);
    const type = first === QUOTE ? 'string' : (LITERAL_TYPES[text.charAt(0)] ?? 'number');
    return { kind: 'scalar', start, end: this.at, aliasOf: undefined, type, text, tag: undefined };
  }

  private sequence(depth: number): Node {
    const start = this.at;
    const marks: number[] = [];
    const items: Node[] = [];
    for (let more = this.open(CLOSE_LIST, depth); more; more = this.more(CLOSE_LIST)) {
      marks.push(this.at);
      items.push(this.value(depth + 1));
    }
    return { kind: 'sequence', start, end: this.at, aliasOf: undefined, bracket: start, marks, items };
  }

  private mapping(depth: number): Node {
    const start = this.at;
    const marks: number[] = [];
    const keys: string[] = [];
    const values: Node[] = [];
    for (let more = this.open(CLOSE_MAP, depth); more; more = this.more(CLOSE_MAP)) {
      marks.push(this.at);
      keys.push(this.string());
      this.skipColon();
      values.push(this.value(depth + 1));
    }
    return resolveMapping(
      {
        kind: 'mapping',
        start,
        end: this.at,
        aliasOf: undefined,
        bracket: start,
        marks,
        keys,
        values,
        written: undefined,
      },
      this.repeatedKeys,
    );
  }

  private itemSpans(count: () => void): Span[] {
    const items: Span[] = [];
    for (let more = this.open(CLOSE_LIST, 1); more; more = this.more(CLOSE_LIST)) {
      const start = this.at;
      count();
      this.skip(2);
      items.push({ start, end: this.at });
    }
    return items;
  }

  /** Checks the next object of a stream, and builds nothing. */
  document(count: () => void): JsonDocument {
    const start = this.at;
    let list: JsonDocument['list'];
    if (this.peek() !== OPEN_MAP) throw this.fault('an object');
    count();
    for (let more = this.open(CLOSE_MAP, 0); more; more = this.more(CLOSE_MAP)) {
      const key = this.at;
      const isItems = this.string() === 'items';
      this.skipColon();
      if (isItems && this.peek() === OPEN_LIST) list = { key, items: this.itemSpans(count) };
      else this.skip(1);
    }
    this.atEnd();
    return { start, end: this.at, list: list?.items.length === 0 ? undefined : list };
  }
}

/** The objects of a JSON stream, or why the text is none. `count` is called for each object and each item. */
export function outlineJson(text: string, count: () => void): JsonDocument[] | SyntaxFault {
  const reader = new JsonReader(text);
  const documents: JsonDocument[] = [];
  try {
    do documents.push(reader.document(count));
    while (!reader.atEnd());
  } catch (error) {
    if (error instanceof SyntaxFault) return error;
    throw error;
  }
  return documents;
}

/** Reads one JSON value. Throws a SyntaxFault. */
export function readJson(text: string): Tree {
  const reader = new JsonReader(text);
  const root = reader.value(0);
  if (!reader.atEnd()) throw new SyntaxFault(root.end, 'a second value follows the first');
  return plainTree(root, inTextOrder(reader.repeatedKeys));
}
