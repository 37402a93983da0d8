import { childrenOf, type Node, writtenValues } from '../node';
import { columnOf } from '../text';
import { DEFAULT_LAYOUT, type Layout } from './emit';

/** How far the first block collection of this kind stands in from its key. */
function firstIndent(text: string, node: Node, kind: 'mapping' | 'sequence'): number | undefined {
  if (node.kind === 'scalar' || node.bracket >= 0 || node.aliasOf !== undefined) return undefined;
  for (const child of childrenOf(node)) {
    if (child.kind === 'scalar' || child.bracket >= 0 || child.aliasOf !== undefined) continue;
    if (node.kind === 'mapping' && node.written === undefined && child.kind === kind) {
      return columnOf(text, writtenValues(child)[0]?.mark ?? 0) - columnOf(text, node.values[0]?.mark ?? 0);
    }
    const nested = firstIndent(text, child, kind);
    if (nested !== undefined) return nested;
  }
  return undefined;
}

export function detectLayout(text: string, root: Node, eol: string): Layout {
  return {
    eol,
    mapIndent: firstIndent(text, root, 'mapping') ?? DEFAULT_LAYOUT.mapIndent,
    listIndent: firstIndent(text, root, 'sequence') ?? DEFAULT_LAYOUT.listIndent,
  };
}
