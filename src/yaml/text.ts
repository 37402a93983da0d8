import { BYTE_ORDER_MARK, CARRIAGE_RETURN, HASH, LINE_FEED, SPACE, TAB } from './characters';

/** Small scans over YAML text, for the offsets that the parser's events leave out. */

export function isBreak(code: number): boolean {
  return code === LINE_FEED || code === CARRIAGE_RETURN;
}

export function isBlank(code: number): boolean {
  return code === SPACE || code === TAB;
}

const UNICODE_BREAKS = /[\u0085\u2028\u2029]/g;

/** In YAML, Kubernetes takes three more characters for line breaks. This makes them line feeds, at the same offsets. */
export function withPlainBreaks(text: string): string {
  return text.replace(UNICODE_BREAKS, (_, offset: number) => (text[offset - 1] === '\r' ? '\r' : '\n'));
}

export function lineStart(text: string, offset: number): number {
  let at = offset;
  while (at > 0 && !isBreak(text.charCodeAt(at - 1))) at--;
  return at === 0 && offset > 0 && text.charCodeAt(0) === BYTE_ORDER_MARK ? 1 : at;
}

/** The offset of the line's break, or of the end of the text. */
export function lineEnd(text: string, offset: number): number {
  let at = offset;
  while (at < text.length && !isBreak(text.charCodeAt(at))) at++;
  return at;
}

/** The start of the line after a token that ends at `end`. A block scalar ends there already. */
export function lineAfter(text: string, end: number): number {
  if (isBreak(text.charCodeAt(end - 1))) return end;
  const at = lineEnd(text, end);
  return Math.min(text.length, at + (text.startsWith('\r\n', at) ? 2 : 1));
}

export function columnOf(text: string, offset: number): number {
  return offset - lineStart(text, offset);
}

export function skipBlanksBack(text: string, offset: number): number {
  let at = offset;
  while (isBlank(text.charCodeAt(at - 1))) at--;
  return at;
}

export function isFirstOnLine(text: string, offset: number): boolean {
  const at = skipBlanksBack(text, offset);
  return at === 0 || isBreak(text.charCodeAt(at - 1)) || (at === 1 && text.charCodeAt(0) === BYTE_ORDER_MARK);
}

/** The next offset that holds neither white space nor a comment. */
export function nextToken(text: string, offset: number): number {
  let at = offset;
  for (;;) {
    const code = text.charCodeAt(at);
    if (isBlank(code) || isBreak(code)) at++;
    else if (code === HASH) at = lineEnd(text, at);
    else return at;
  }
}

export function lineEnding(text: string, otherwise = '\n'): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? otherwise;
}

export function endsWithBreak(text: string): boolean {
  return isBreak(text.charCodeAt(text.length - 1));
}
