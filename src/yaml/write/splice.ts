import { mergedEntries, mergeSources } from '../merge';
import {
  entriesOf,
  get,
  type Mapping,
  mapping,
  MERGE_KEY,
  type Node,
  sameData,
  type Sequence,
  sequence,
} from '../node';
import type { FlowStyle } from './emit';
import { detectLayout } from './layout';
import { type NewEntry, type Slot, TextEditor } from './text-editor';

/** What becomes of each written entry of a collection, and the entries to append. */
interface Plan {
  /** Undefined where the entry is removed. */
  readonly wanted: (Node | undefined)[];
  readonly added: NewEntry[];
}

const NONE: ReadonlySet<number> = new Set();

function planSequence(node: Sequence, wanted: Sequence): Plan {
  if (node.items.length === wanted.items.length) return { wanted: [...wanted.items], added: [] };
  let next = 0;
  const matched = node.items.map((item) => {
    const candidate = wanted.items[next];
    if (candidate === undefined || (candidate.start !== item.start && !sameData(item, candidate))) return undefined;
    next++;
    return candidate;
  });
  return { wanted: matched, added: wanted.items.slice(next).map((value) => ({ key: undefined, value })) };
}

/** Walks the written tree beside the wanted one, in document order, and edits the text where they differ. */
class Splicer {
  readonly editor: TextEditor;
  /** With aliases: what each node visited so far holds in the new text. A node whose text is gone is not in it. */
  private readonly becomes: Map<Node, Node> | undefined;

  constructor(editor: TextEditor, hasAliases: boolean) {
    this.editor = editor;
    this.becomes = hasAliases ? new Map() : undefined;
  }

  patch(node: Node, wanted: Node, slot: Slot): void {
    if (node.aliasOf !== undefined) {
      // An alias stays only if its anchor, as edited, holds just what is wanted here.
      if (!sameData(this.becomes?.get(node.aliasOf), wanted)) this.editor.replace(node, wanted, slot);
    } else if (node.kind === 'scalar' ? sameData(node, wanted) : this.patchCollection(node, wanted, slot)) {
      this.becomes?.set(node, wanted);
    } else {
      this.editor.replace(node, wanted, slot);
    }
  }

  /** Returns false, with nothing done, if the collection has to be written again. */
  private patchCollection(node: Mapping | Sequence, wanted: Node, slot: Slot): boolean {
    let plan: Plan;
    if (node.kind === 'sequence' && wanted.kind === 'sequence') plan = planSequence(node, wanted);
    else if (node.kind === 'mapping' && wanted.kind === 'mapping') plan = this.planMapping(node, wanted);
    else return false;

    const values = node.kind === 'mapping' ? (node.written ?? node).values : node.items;
    const removed = plan.wanted.includes(undefined)
      ? new Set([...plan.wanted.keys()].filter((index) => plan.wanted[index] === undefined))
      : NONE;
    const restructured = removed.size > 0 || plan.added.length > 0;
    if (restructured && !this.editor.canRestructure(node, removed, plan.added.length)) return false;

    const flow: FlowStyle | undefined = this.editor.flowStyle(node, slot.flow);
    values.forEach((value, index) => {
      const target = plan.wanted[index];
      if (target === undefined || (target === value && this.becomes === undefined)) return;
      this.patch(value, target, { parent: node, mark: node.marks[index] ?? 0, flow });
    });
    if (restructured) this.editor.restructure(node, removed, plan.added, flow);
    return true;
  }

  /** The usual case: an ordinary map keeps its keys in their order, and any new ones come after them. */
  private onlyGrows(node: Mapping, wanted: Mapping): boolean {
    if (node.written !== undefined) return false;
    return node.values.every((value, index) => node.keys[index] === wanted.keys[index] && this.editor.hasColon(value));
  }

  private planMapping(node: Mapping, wanted: Mapping): Plan {
    if (this.onlyGrows(node, wanted)) {
      const count = node.keys.length;
      const added = wanted.keys.length === count ? [] : entriesOf(wanted).slice(count);
      return { wanted: wanted.values.slice(0, count), added: added.map(([key, value]) => ({ key, value })) };
    }
    const { keys, values } = node.written ?? node;
    const supplied = new Map<string, Node>();
    const own = new Set<string>();
    const planned = values.map((value, index) => {
      const key = keys[index] ?? '';
      if (key === MERGE_KEY) {
        const merged = this.planMerge(value, wanted);
        for (const entry of mergedEntries(merged)) supplied.set(...entry);
        return merged;
      }
      const target = wanted.keys[index] === key ? wanted.values[index] : get(wanted, key);
      if (target === undefined) return undefined;
      if (node.written !== undefined && keys.lastIndexOf(key) > index) return value;
      if (!this.editor.hasColon(value) && !sameData(value, target)) return undefined;
      own.add(key);
      return target;
    });
    const added = entriesOf(wanted).filter(([key, value]) => !own.has(key) && !sameData(supplied.get(key), value));
    return { wanted: planned, added: added.map(([key, value]) => ({ key, value })) };
  }

  /** A `<<` stays unless it would bring in a key that is not wanted. A differing value is overridden beside it. */
  private planMerge(value: Node, wanted: Mapping): Node {
    const settle = (source: Node): Node => {
      const edited = source.aliasOf === undefined ? undefined : this.becomes?.get(source.aliasOf);
      if (edited?.kind === 'mapping' && edited.keys.every((key) => wanted.keys.includes(key))) return edited;
      if (source.kind !== 'mapping') return source;
      const kept = entriesOf(source).filter(([key]) => wanted.keys.includes(key));
      return mapping(
        kept.map(([key]) => key),
        kept.map(([, entry]) => entry),
      );
    };
    return value.kind === 'sequence' ? sequence(mergeSources(value).map(settle)) : settle(value);
  }
}

/** The text of a document, changed no more than it takes to hold the wanted data. */
export function splice(text: string, root: Node, hasAliases: boolean, wanted: Node, eol: string): string {
  const splicer = new Splicer(new TextEditor(text, detectLayout(text, root, eol)), hasAliases);
  splicer.patch(root, wanted, { parent: undefined, mark: 0, flow: undefined });
  return splicer.editor.result();
}
