import { interned } from '../../support/interned';
import { hasRepeats } from '../merge';

/**
 * Manifests repeat the same few lists of keys, in the same places. So a reader first tries the keys that came next
 * before, which spares it scanning them, and maps with the same keys share one array.
 */

/** Past these, keys are data, such as a ConfigMap's, and are not remembered. */
const MOST_FOLLOWERS = 32;
export const LONGEST_LIST = 256;
const LONGEST_SPELLING = 128;
/** Past this many lists, all are forgotten. */
const MOST_LISTS = 20_000;

let listsRemembered = 0;
const starts: KeyList[] = [];

interface Keys {
  readonly keys: readonly string[];
  readonly hasRepeats: boolean;
}

/** The keys of a map so far. */
export class KeyList {
  /** The last key. */
  readonly key: string;
  /** The text from the start of that key, as far as it takes to tell it from any other. */
  readonly spelling: string;
  private readonly before: KeyList | undefined;
  private readonly length: number;
  /** Undefined in a list that is not remembered. */
  private followers: KeyList[] | undefined;
  private below: KeyList | undefined = undefined;
  private finished: Keys | undefined = undefined;

  private constructor(followers: KeyList[] | undefined, before?: KeyList, key = '', spelling = '') {
    this.followers = followers;
    this.before = before;
    this.length = before === undefined ? 0 : before.length + 1;
    this.key = key;
    this.spelling = spelling;
  }

  /** An empty list. Each way of spelling keys needs its own. */
  static start(): KeyList {
    const start = new KeyList([]);
    starts.push(start);
    return start;
  }

  /** The empty list for the maps in the last key's value. */
  get inner(): KeyList {
    return (this.below ??= new KeyList([]));
  }

  get all(): Keys {
    if (this.finished !== undefined) return this.finished;
    const keys: string[] = [];
    for (let { key, before }: KeyList = this; before !== undefined; { key, before } = before) keys.push(key);
    return (this.finished = { keys: keys.toReversed(), hasRepeats: hasRepeats(keys) });
  }

  /** This list and the key that is written at `at`, if that has followed it before. */
  followedAt(text: string, at: number): KeyList | undefined {
    const { followers } = this;
    for (let index = 0; followers !== undefined && index < followers.length; index++) {
      const next = followers[index];
      if (next !== undefined && text.slice(at, at + next.spelling.length) === next.spelling) return next;
    }
    return undefined;
  }

  followedBy(key: string, spelling: string): KeyList {
    const { followers, length } = this;
    const fits = length < LONGEST_LIST && spelling.length <= LONGEST_SPELLING;
    if (followers === undefined || followers.length >= MOST_FOLLOWERS || !fits) {
      const next = new KeyList(undefined, this, key, spelling);
      next.below = this.inner;
      return next;
    }
    const next = new KeyList([], this, interned(key), interned(spelling));
    followers.push(next);
    if (++listsRemembered % MOST_LISTS === 0) {
      for (const start of starts) [start.followers, start.below] = [[], undefined];
    }
    return next;
  }
}
