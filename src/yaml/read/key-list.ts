import { interned } from '../../support/interned';
import { hasRepeats } from '../merge';

/**
 * Manifests repeat the same few lists of keys, in the same places. So a reader first tries the keys that came next
 * before, which spares it scanning them, and maps with the same keys share one array.
 */

const MOST_FOLLOWERS = 12;
const LONGEST_LIST = 64;
const LONGEST_SPELLING = 128;
/** Past this many, all are forgotten. */
const MOST_LISTS = 20_000;

let listsMade = 0;
const starts: KeyList[] = [];

/** The keys of a map so far. */
export class KeyList {
  /** The last key. */
  readonly key: string;
  /** The text from the start of that key, as far as it takes to tell it from any other. */
  readonly spelling: string;
  private readonly before: KeyList | undefined;
  private readonly length: number;
  /** The latest first. */
  private followers: readonly KeyList[] = [];
  private below: KeyList | undefined = undefined;
  private finished: { readonly keys: readonly string[]; readonly hasRepeats: boolean } | undefined = undefined;

  private constructor(before?: KeyList, key = '', spelling = '') {
    this.before = before;
    this.length = before === undefined ? 0 : before.length + 1;
    this.key = key;
    this.spelling = spelling;
  }

  /** An empty list. Each way of spelling keys needs its own. */
  static start(): KeyList {
    const start = new KeyList();
    starts.push(start);
    return start;
  }

  /** The empty list for the maps in the last key's value. */
  get inner(): KeyList {
    return (this.below ??= new KeyList());
  }

  get all(): NonNullable<KeyList['finished']> {
    if (this.finished !== undefined) return this.finished;
    const keys: string[] = [];
    for (let { key, before }: KeyList = this; before !== undefined; { key, before } = before) keys.push(key);
    return (this.finished = { keys: keys.toReversed(), hasRepeats: hasRepeats(keys) });
  }

  /** This list and the key that is written at `at`, if that has followed it before. */
  followedAt(text: string, at: number): KeyList | undefined {
    const { followers } = this;
    for (let index = 0; index < followers.length; index++) {
      const next = followers[index];
      if (next !== undefined && text.startsWith(next.spelling, at)) return next;
    }
    return undefined;
  }

  followedBy(key: string, spelling: string): KeyList {
    if (this.length >= LONGEST_LIST || spelling.length > LONGEST_SPELLING) return new KeyList(this, key, spelling);
    const next = new KeyList(this, interned(key), interned(spelling));
    this.followers = [next, ...this.followers.slice(0, MOST_FOLLOWERS - 1)];
    if (++listsMade % MOST_LISTS === 0) for (const start of starts) start.followers = [];
    return next;
  }
}
