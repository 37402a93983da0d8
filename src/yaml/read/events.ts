import { type Event, parseEvents, YAMLException } from 'js-yaml';
import { LimitFault, SyntaxFault } from '../errors';
import { MAX_DEPTH } from '../limits';
import { lineStart } from '../text';

/** How many characters may be parsed again for one fragment before its indentation counts as a fault. */
const RETRY_BUDGET = 50_000_000;
const OFFSET_FIELDS = ['start', 'valueStart', 'valueEnd', 'anchorStart', 'anchorEnd', 'tagStart', 'tagEnd'] as const;

interface Padding {
  /** In the padded text. */
  readonly offset: number;
  readonly width: number;
}

function tryParse(text: string): Event[] | SyntaxFault {
  try {
    // The parser counts a scalar, and a key, as one more level each.
    return parseEvents(text, { maxDepth: MAX_DEPTH + 2 });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const offset = error.mark?.position ?? 0;
    if (!error.reason.includes('maxDepth')) return new SyntaxFault(offset, error.reason);
    return new LimitFault(offset, `nesting is deeper than the limit of ${MAX_DEPTH} levels`);
  }
}

function isUnderIndented(fault: SyntaxFault): boolean {
  return fault.message === 'deficient indentation';
}

function unpad(offset: number, paddings: readonly Padding[]): number {
  let removed = 0;
  for (const padding of paddings) removed += Math.max(0, Math.min(padding.width, offset - padding.offset));
  return offset - removed;
}

function widestIndent(text: string): number {
  let widest = 0;
  for (const [indent] of text.matchAll(/^[ -]+/gm)) widest = Math.max(widest, indent.length);
  return widest;
}

/**
 * Kubernetes accepts any indentation inside brackets and quotes, as in the common `]` under its own key, and js-yaml
 * does not. Leading blanks mean nothing there, so such lines are padded for the parser and the offsets mapped back.
 */
function parsePadded(text: string, first: SyntaxFault): Event[] {
  const width = widestIndent(text) + 2;
  const paddings: Padding[] = [];
  let padded = text;
  let result: Event[] | SyntaxFault = first;
  for (let spent = 0; result instanceof SyntaxFault && spent < RETRY_BUDGET; spent += padded.length) {
    if (!isUnderIndented(result)) break;
    const offset = lineStart(padded, result.offset);
    if (paddings.at(-1)?.offset === offset || result.offset >= padded.length) break;
    paddings.push({ offset, width });
    padded = padded.slice(0, offset) + ' '.repeat(width) + padded.slice(offset);
    result = tryParse(padded);
  }
  if (result instanceof SyntaxFault) {
    // Text that never parses most often has a quote or bracket left open, just before the first such line.
    const reason = 'a quote or bracket that opens before this point is not closed, or the text is cut short';
    const afterPadding = unpad(result.offset, paddings);
    const unrelated = !/deficient|unexpected end|missed comma/.test(result.message);
    throw unrelated ? new SyntaxFault(afterPadding, result.message) : new SyntaxFault(first.offset, reason);
  }
  for (const event of result) {
    const offsets: { type: number } & Partial<Record<(typeof OFFSET_FIELDS)[number], number>> = event;
    for (const field of OFFSET_FIELDS) {
      const offset = offsets[field];
      if (offset !== undefined && offset > 0) offsets[field] = unpad(offset, paddings);
    }
  }
  return result;
}

export function readEvents(text: string): Event[] {
  const result = tryParse(text);
  if (Array.isArray(result)) return result;
  if (isUnderIndented(result)) return parsePadded(text, result);
  throw result;
}
