import type { KueueRelease } from '../release';

/** The words in which Kueue's schemas are written. Each gives a piece of JSON Schema, which the build compiles. */

export interface Schema {
  readonly type?: string | readonly string[];
  /** What is expected, as in "expected a whole number". */
  readonly description?: string;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | false;
  readonly required?: readonly string[];
  readonly maxProperties?: number;
  readonly items?: Schema;
  readonly minItems?: number;
  readonly maxItems?: number;
  /** Ours: no two items are equal in this field, or, with `true`, as a whole. */
  readonly unique?: string | true;
  readonly enum?: readonly string[];
  readonly pattern?: string;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly allOf?: readonly Schema[];
  readonly anyOf?: readonly Schema[];
  readonly not?: Schema;
  /** Ours: what to say of a value that matches `not`. */
  readonly rule?: Wording;
}

interface Wording {
  /** The field to blame, if not the map as a whole. */
  readonly field?: string;
  readonly message: string;
  readonly remedy: string;
}

/** One API version of one release. */
export interface Dialect {
  readonly release: KueueRelease;
  readonly version: string;
}

/** A name that ends in `!` is required. `false` leaves the field out, where this dialect lacks it. */
export type Fields = Readonly<Record<string, Schema | false>>;

export function object(fields: Fields, ...rules: Schema[]): Schema {
  const present = Object.entries(fields).flatMap(([name, schema]) => (schema === false ? [] : [{ name, schema }]));
  return {
    type: 'object',
    properties: Object.fromEntries(present.map(({ name, schema }) => [name.replace('!', ''), schema])),
    required: present.flatMap(({ name }) => (name.endsWith('!') ? [name.slice(0, -1)] : [])),
    additionalProperties: false,
    ...(rules.length > 0 && { allOf: rules }),
  };
}

/** A map whose other fields are not looked at. */
export function openObject(fields: Fields): Schema {
  return { ...object(fields), additionalProperties: {} };
}

export function listOf(items: Schema, bounds: Pick<Schema, 'minItems' | 'maxItems' | 'unique'> = {}): Schema {
  return { type: 'array', items, ...bounds };
}

export function mapOf(values: Schema, bounds: Pick<Schema, 'maxProperties'> = {}): Schema {
  return { type: 'object', additionalProperties: values, ...bounds };
}

export function oneOf(...choices: readonly (string | false)[]): Schema {
  return { enum: choices.filter((choice) => choice !== false) };
}

export const ANYTHING: Schema = {};
export const TEXT: Schema = { type: 'string' };
export const BOOLEAN: Schema = { type: 'boolean' };
export const INT64: Schema = { type: 'integer' };
export const INT32: Schema = { type: 'integer', minimum: -(2 ** 31), maximum: 2 ** 31 - 1 };

export function text(minLength: number, maxLength: number): Schema {
  return { ...TEXT, ...(minLength > 0 && { minLength }), maxLength };
}

export function matching(pattern: string, description: string, maxLength?: number): Schema {
  return { ...TEXT, pattern: `^${pattern}$`, description, ...(maxLength !== undefined && { maxLength }) };
}

const SUBDOMAIN = '[a-z0-9]+(?:(?:-+|\\.)[a-z0-9]+)*';
const ENDS = 'with a letter or digit at each end';

export const NAME = matching(SUBDOMAIN, `a name of lower-case letters, digits, "-" and ".", ${ENDS}`, 253);
export const SHORT_NAME = matching(
  '[a-z0-9]+(?:-+[a-z0-9]+)*',
  `a name of lower-case letters, digits and "-", ${ENDS}`,
  63,
);

export function labelKey(maxLength: number): Schema {
  const name = '[A-Za-z0-9]+(?:[-_.]+[A-Za-z0-9]+)*';
  return matching(`(?:${SUBDOMAIN}/)?${name}`, 'a label key such as example.com/rack', maxLength);
}

const AMOUNT = '[-+]?(?:\\d+(?:\\.\\d*)?|\\.\\d+)(?:[KMGTPE]i|[numkMGTPE]|[eE][-+]?\\d+)?';
const A_QUANTITY = 'a quantity such as 4, 500m or 16Gi';

export const QUANTITY: Schema = { ...matching(AMOUNT, A_QUANTITY), type: ['integer', 'string'] };

/** In a kind with a mutating webhook, which writes each quantity anew before the schema sees it. */
export const LOOSE_QUANTITY: Schema = { ...matching(`\\s*${AMOUNT}\\s*`, A_QUANTITY), type: ['number', 'string'] };

/** For rules: a map that has each of these fields, with such a value. */
export function having(fields: Readonly<Record<string, Schema>>): Schema {
  return { type: 'object', properties: fields, required: Object.keys(fields) };
}

export function lacking(field: string, value: Schema = ANYTHING): Schema {
  return { not: having({ [field]: value }) };
}

/** One of the CRD's CEL rules: a map that meets all the conditions is refused. */
export function refuse(conditions: readonly Schema[], rule: Wording): Schema {
  return { not: { type: 'object', allOf: conditions }, rule };
}
