import { InputError } from '../support/input-error';
import { Source } from '../yaml/source';

export interface Encoding {
  readonly charset: 'utf-8' | 'utf-16le' | 'utf-16be';
  readonly byteOrderMark: boolean;
}

export const PLAIN_UTF8: Encoding = { charset: 'utf-8', byteOrderMark: false };
const BYTE_ORDER_MARK = '\uFEFF';

function charsetOf([first, second]: Buffer): Encoding['charset'] {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || (first === 0 && second !== 0) ? 'utf-16be' : 'utf-8';
}

function refusal(name: string, text: string, offset: number, cause: string): InputError {
  return new InputError(`${new Source(name, text).place(Math.max(0, offset))}: ${cause}`);
}

function withoutByteOrderMark(text: string): string {
  return text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text;
}

/** UTF-8, or UTF-16 as PowerShell writes it. Bytes that are neither are refused, since they could not be written back. */
export function decode(name: string, bytes: Buffer): { text: string; encoding: Encoding } {
  const charset = charsetOf(bytes);
  const littleEndian = (): Buffer =>
    charset === 'utf-16le' ? bytes : Buffer.from(bytes.subarray(0, bytes.length & ~1)).swap16();
  const whole = charset === 'utf-8' ? bytes.toString() : littleEndian().toString('utf16le');
  const text = withoutByteOrderMark(whole);
  if (text.includes('\0')) throw refusal(name, text, text.indexOf('\0'), 'this is binary data, not text');
  const damaged =
    charset === 'utf-8'
      ? text.includes('\uFFFD') && !Buffer.from(whole).equals(bytes)
      : bytes.length % 2 === 1 || /\p{Surrogate}/u.test(text);
  if (damaged) {
    const cause = `this is not valid ${charset === 'utf-8' ? 'UTF-8' : 'UTF-16'}: it is binary data, or must be saved as UTF-8`;
    throw refusal(name, text, text.search(/[\uFFFD\p{Surrogate}]/u), cause);
  }
  return { text, encoding: { charset, byteOrderMark: text !== whole } };
}

export function encode(text: string, { charset, byteOrderMark }: Encoding): Buffer {
  const bytes = Buffer.from((byteOrderMark ? BYTE_ORDER_MARK : '') + text, charset === 'utf-8' ? 'utf8' : 'utf16le');
  return charset === 'utf-16be' ? bytes.swap16() : bytes;
}

/** Output is UTF-8 whatever came in. It keeps the mark that UTF-8 input had. */
export function outputPrefix({ charset, byteOrderMark }: Encoding): string {
  return charset === 'utf-8' && byteOrderMark ? BYTE_ORDER_MARK : '';
}
