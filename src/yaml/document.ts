import { InputError } from '../support/input-error';
import { UnreadableText } from './errors';
import { Fragment, verified } from './fragment';
import { get, type Node, sequence, textOf, withKey } from './node';
import { type ListSplit, splitDocuments, splitItems } from './read/split';
import { Source } from './source';
import { endsWithBreak, lineEnding } from './text';
import { blockEntry, DEFAULT_LAYOUT } from './write/emit';

/** A node and the fragment that its offsets refer to. */
export interface Located {
  readonly fragment: Fragment;
  /** A function, because a released fragment is parsed again. */
  readonly node: () => Node;
}

/** What becomes of an item: its new data, or one of these. */
export type Fate = Node | 'keep' | 'drop';

export interface Replacement {
  /** The document's own keys. Its `items` is not looked at. */
  readonly root?: Node | undefined;
  readonly items?: readonly Fate[] | undefined;
  readonly append?: readonly Node[] | undefined;
}

export interface Document {
  readonly text: string;
  /** Holds `root`. In a list that was split it lacks the items. */
  readonly fragment: Fragment;
  readonly root: Node | undefined;
  /** The items, if the document is a list kind and its `items` is a list. */
  readonly items: readonly Located[] | undefined;
  rewrite(replacement: Replacement): string;
}

/** A typed list has no name, which tells it from a custom kind such as AllowList. */
export function isListKind(root: Node | undefined): boolean {
  const kind = textOf(get(root, 'kind')) ?? '';
  if (kind === 'List' || kind === 'ResourceList') return true;
  return kind.endsWith('List') && get(root, 'items') !== undefined && get(get(root, 'metadata'), 'name') === undefined;
}

export function replaceItems(items: readonly Node[], fates: readonly Fate[]): Node[] {
  return items.flatMap((item, index) => {
    const fate = fates[index] ?? 'keep';
    if (fate === 'drop') return [];
    return [fate === 'keep' ? item : fate];
  });
}

function wholeDocument(fragment: Fragment): Document {
  const { root } = fragment.tree;
  const list = isListKind(root) ? get(root, 'items') : undefined;
  const items = list?.kind === 'sequence' ? list.items : undefined;
  return {
    text: fragment.text,
    fragment,
    get root(): Node | undefined {
      return fragment.tree.root;
    },
    items: items?.map((item) => ({ fragment, node: (): Node => item })),
    rewrite({ root: newRoot, items: replaced = [], append = [] }: Replacement): string {
      let wanted = newRoot ?? (replaced.length + append.length > 0 ? fragment.tree.root : undefined);
      if (wanted?.kind === 'mapping' && (append.length > 0 || replaced.some((item) => item !== 'keep'))) {
        wanted = withKey(wanted, 'items', sequence([...replaceItems(items ?? [], replaced), ...append]));
      }
      return wanted === undefined ? fragment.text : fragment.rewrite(wanted);
    },
  };
}

/** Holds the items' place while the rest of a split list is read and edited. */
function standIn(split: ListSplit, eol: string): string {
  return `${split.indent}- ~${eol}`;
}

function onlyItem(fragment: Fragment): Node {
  const { root } = fragment.tree;
  const item = root?.kind === 'sequence' && root.items.length === 1 ? root.items[0] : undefined;
  if (item === undefined) throw new InputError(`${fragment.place(0)}: expected one list item`);
  return item;
}

function splitDocument(whole: Fragment, split: ListSplit): Document | undefined {
  const { source, text } = whole;
  const offset = whole.sourceOffset(0);
  const eol = lineEnding(text);
  const first = split.items[0]?.start ?? 0;
  const last = split.items.at(-1)?.end ?? 0;
  const envelopeText = text.slice(0, first) + standIn(split, eol) + text.slice(last);
  const envelope = new Fragment(source, offset, envelopeText, { after: first, by: text.length - envelopeText.length });
  const { root, hasAliases } = envelope.tree;
  if (
    root?.kind !== 'mapping' ||
    !isListKind(root) ||
    hasAliases ||
    root.marks[root.keys.indexOf('items')] !== split.key
  ) {
    return undefined;
  }
  const list = get(root, 'items');
  if (list?.kind !== 'sequence' || list.items.length !== 1) return undefined;

  const fragments = split.items.map(({ start, end }) => new Fragment(source, offset + start, text.slice(start, end)));
  return {
    text,
    fragment: envelope,
    root,
    items: fragments.map((fragment) => ({ fragment, node: (): Node => onlyItem(fragment) })),
    rewrite({ root: newRoot = root, items: replaced = [], append = [] }: Replacement): string {
      const pieces = fragments.map((fragment, index) => {
        const item = replaced[index] ?? 'keep';
        if (item === 'drop') return '';
        return item === 'keep' ? fragment.text : fragment.rewrite(sequence([item]));
      });
      const outer = envelope.rewrite(newRoot);
      const place = splitItems(outer)?.items[0]?.start;
      if (place === undefined) throw new InputError(`${whole.place(0)}: the list's items were lost in writing it`);
      const added = append.map((item) => {
        const lines = blockEntry(undefined, item, split.indent.length, { ...DEFAULT_LAYOUT, eol });
        return verified(lines, sequence([item]), () => whole.place(0));
      });
      const tail = added.join('') + outer.slice(place + standIn(split, eol).length);
      const lastPiece = pieces.findLast((piece) => piece !== '') ?? eol;
      return outer.slice(0, place) + pieces.join('') + (tail === '' || endsWithBreak(lastPiece) ? '' : eol) + tail;
    },
  };
}

/**
 * Parses each document of a source and hands it to `read`, which must look at every item. A block-style list is
 * parsed item by item as it is read; if that fails, as when one item uses another's anchor, `read` gets it again whole.
 */
export function readDocuments<T>(source: Source, read: (document: Document) => T): T[] {
  return splitDocuments(source.text).map(({ start, end }) => {
    const whole = new Fragment(source, start, source.text.slice(start, end));
    const split = splitItems(whole.text);
    if (split !== undefined) {
      try {
        const document = splitDocument(whole, split);
        if (document !== undefined) return read(document);
      } catch (error) {
        if (!(error instanceof UnreadableText) || error.overLimit) throw error;
      }
    }
    return read(wholeDocument(whole));
  });
}

/** Parses a text that holds one document. */
export function readNode(name: string, text: string): Node | undefined {
  return new Fragment(new Source(name, text), 0, text).tree.root;
}
