import { InputError } from '../support/input-error';
import { LimitFault, SyntaxFault, UnreadableText } from './errors';
import { type Node, sameData } from './node';
import { compose, type Tree } from './read/compose';
import { quickRead } from './read/quick-read';
import type { Source } from './source';
import { lineEnding } from './text';
import { splice } from './write/splice';

const NO_REPEATS: Tree['repeatedKeys'] = [];

/** Says what a text that does not parse most likely is. */
function advice(text: string, reason: string): string {
  if (/\{\{-?\s*(?:[.$]|(?:if|range|with|include|define|template|end)\b)/.test(text)) {
    return '. This looks like a template: render it first, or list the file in .krmignore';
  }
  if (reason.includes('flow') && text.includes('${')) {
    return '. Inside brackets, a placeholder such as ${x} needs quotes';
  }
  return /^ *\t/m.test(text) && !reason.includes('tab') ? '. YAML is indented with spaces, never tabs' : '';
}

function readTree(text: string): Tree {
  const root = quickRead(text);
  return root === undefined ? compose(text) : { root, hasAliases: false, repeatedKeys: NO_REPEATS };
}

/** Source text that is left out of a fragment. */
interface Gap {
  readonly after: number;
  readonly by: number;
}

/** A stretch of a source that parses by itself: a document, or one item of a list. */
export class Fragment {
  readonly source: Source;
  readonly text: string;
  private readonly offset: number;
  private readonly gap: Gap | undefined;
  private parsed: Tree | undefined;

  constructor(source: Source, offset: number, text: string, gap?: Gap) {
    this.source = source;
    this.gap = gap;
    this.offset = offset;
    this.text = text;
  }

  get tree(): Tree {
    try {
      return (this.parsed ??= readTree(this.text));
    } catch (error) {
      if (!(error instanceof SyntaxFault)) throw error;
      const overLimit = error instanceof LimitFault;
      const reason = overLimit
        ? error.message
        : `not valid YAML or JSON: ${error.message}${advice(this.text, error.message)}`;
      throw new UnreadableText(`${this.place(error.offset)}: ${reason}`, overLimit);
    }
  }

  /** Frees the tree of a fragment that nothing reads. It is parsed again if it is asked for after all. */
  release(): void {
    this.parsed = undefined;
  }

  repeatedKeysIn({ start, end }: Node): Tree['repeatedKeys'] {
    return this.tree.repeatedKeys.filter(({ second }) => start <= second && second < end);
  }

  sourceOffset(offset: number): number {
    return this.offset + offset + (this.gap !== undefined && offset > this.gap.after ? this.gap.by : 0);
  }

  place(offset: number): string {
    return this.source.place(this.sourceOffset(offset));
  }

  /** The text with `wanted` spliced in. It is read back first, so that a fault of ours cannot reach the output. */
  rewrite(wanted: Node): string {
    const { root } = this.tree;
    if (root === undefined || root === wanted) return this.text;
    const text = splice(
      this.text,
      root,
      this.tree.hasAliases,
      wanted,
      /\r|\n/.test(this.text) ? lineEnding(this.text) : this.source.eol,
    );
    if (text === this.text && sameData(root, wanted)) return text;
    return verified(text, wanted, () => this.place(root.start));
  }
}

export function verified(text: string, wanted: Node, place: () => string): string {
  try {
    if (sameData(readTree(text).root, wanted)) return text;
  } catch (error) {
    if (!(error instanceof SyntaxFault)) throw error;
  }
  throw new InputError(
    `${place()}: the edited text does not read back as intended, so nothing was written. ` +
      'Write this resource in plain block style, and please report the file',
  );
}
