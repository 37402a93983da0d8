import { childrenOf, type Node } from '../node';
import { endsWithBreak } from '../text';

/** What lies in the text that a node spans. */

function leavesOf(node: Node): Node[] {
  if (node.kind === 'scalar' || node.aliasOf !== undefined) return [node];
  return (node.kind === 'mapping' ? (node.written ?? node).values : node.items).flatMap(leavesOf);
}

/** The comments from `start` to `end`, a stretch that holds `node`. */
export function commentsAround(text: string, start: number, end: number, node: Node): string[] {
  const comments: string[] = [];
  let at = start;
  for (const leaf of [...leavesOf(node), { start: end, end }]) {
    // Between the values stand only keys, punctuation and comments. A quoted key may hold a `#` too.
    for (const [, comment] of text
      .slice(at, leaf.start)
      .matchAll(/"(?:[^"\\\r\n]|\\.)*"|'[^'\r\n]*'|(?<!\S)(#[^\r\n]*)/g)) {
      if (comment !== undefined) comments.push(comment);
    }
    at = leaf.end;
  }
  return comments;
}

/** Whether a node ends the text with a `|` or `>` scalar that has no line break after it. */
export function endsInOpenBlockScalar(text: string, node: Node): boolean {
  if (node.end < text.length || endsWithBreak(text)) return false;
  const last = childrenOf(node).at(-1);
  return last === undefined ? /[|>]/.test(text[node.start] ?? '') : endsInOpenBlockScalar(text, last);
}
