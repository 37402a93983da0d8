import type { ScalarType } from './node';

const TRUE = /^(?:y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(?:n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const NULL = /^(?:~|null|Null|NULL|)$/;
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+|\d+)$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;

/** The type that kubectl gives an unquoted value: YAML 1.1 without base 60 and dates. */
export function plainType(text: string): ScalarType {
  const first = text.charCodeAt(0);
  if ((first >= 0x30 && first <= 0x39) || first === 0x2b || first === 0x2d || first === 0x2e) {
    const digits = text.replaceAll('_', '');
    return INTEGER.test(digits) || FLOAT.test(digits) || NOT_FINITE.test(text) ? 'number' : 'string';
  }
  if (text.length > 5) return 'string';
  if (TRUE.test(text) || FALSE.test(text)) return 'boolean';
  return NULL.test(text) ? 'null' : 'string';
}

export function booleanValue(text: string): boolean | undefined {
  if (TRUE.test(text)) return true;
  return FALSE.test(text) ? false : undefined;
}

/** A number's spelling in base ten, exactly: `0644` gives `420` and `1_000` gives `1000`. */
export function decimalText(text: string): string {
  const digits = text.replaceAll('_', '');
  const [, sign, body] = INTEGER.exec(digits) ?? [];
  if (body === undefined || body.length > 80) return digits;
  return (sign === '-' ? '-' : '') + BigInt(/^0[0-7]+$/.test(body) ? `0o${body}` : body).toString();
}

const SAFE_PLAIN = /^[A-Za-z][A-Za-z0-9_./-]*$/;
const RESERVED_WORD = /^(?:y|n|yes|no|on|off|true|false|null)$/i;
// JSON.stringify leaves these raw, but YAML readers refuse them or take them for line breaks.
const UNSAFE_RAW = /[\u007F-\u009F\u2028\u2029\uFEFF\uFFFE\uFFFF]/g;

/** A double-quoted string that is valid in both JSON and YAML. */
export function doubleQuoted(text: string): string {
  return JSON.stringify(text).replace(UNSAFE_RAW, (raw) => `\\u${raw.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Spells a string so that kubectl, kustomize and js-yaml all read the same string back. */
export function spellString(text: string): string {
  if (SAFE_PLAIN.test(text) && !RESERVED_WORD.test(text)) return text;
  return text.includes('"') && /^[ -&(-~]*$/.test(text) ? `'${text}'` : doubleQuoted(text);
}
