import Ajv, { _, type KeywordCxt } from 'ajv';
import standaloneCode from 'ajv/dist/standalone';
import { transformSync } from 'esbuild';
import { releaseFor } from '../src/kueue/release';
import { LAST_PATCHES } from '../src/kueue/releases/contents';
import type { Schema } from '../src/kueue/schemas/shapes';
import { OBJECT_KINDS, schemaOf, validatorKey } from '../src/kueue/schemas/table';
import { remembered } from '../src/support/collections';

function failOnRepeats(context: KeywordCxt): void {
  const { data } = context;
  const field = context.schema as string | true;
  const keys = field === true ? data : _`${data}.map((item) => item?.[${field}] ?? {})`;
  context.fail(_`new Set(${keys}).size < ${data}.length`);
}

/** A module with a validator for each of Kueue's kinds, in each API version of each minor release. */
export function kueueValidators(): string {
  const ajv = new Ajv({
    code: { source: true },
    allErrors: true,
    messages: false,
    inlineRefs: false,
    allowUnionTypes: true,
    keywords: ['rule', { keyword: 'unique', type: 'array', code: failOnRepeats }],
  });

  // Most parts are the same in all releases, and each is compiled once.
  const ids = new Map<string, string>();
  const idOf = (schema: Schema): string =>
    remembered(ids, JSON.stringify(schema), () => {
      const properties = Object.entries(schema.properties ?? {}).map(([name, inner]) => [name, shared(inner)] as const);
      const items = schema.items && shared(schema.items);
      const id = `part${ids.size}`;
      ajv.addSchema({ ...schema, ...(schema.properties && { properties: Object.fromEntries(properties) }), items }, id);
      return id;
    });
  const shared = (schema: Schema): object => (Object.keys(schema).length === 0 ? schema : { $ref: idOf(schema) });

  const table = LAST_PATCHES.map(releaseFor).flatMap((release) =>
    [...OBJECT_KINDS.keys()].flatMap((kind) =>
      release.servedVersions(kind).map((version) => {
        const dialect = { release, version };
        return { key: validatorKey(kind, dialect), id: idOf(schemaOf(kind, dialect)) };
      }),
    ),
  );
  const whole = standaloneCode(ajv, Object.fromEntries(table.map(({ id }) => [id, id])));
  // ajv also writes out each schema, which few validators look at, and which would all be built at each start.
  const { code } = transformSync(whole, { treeShaking: true });
  const entries = table.map(({ key, id }) => `"${key}": exports.${id}`);
  // In a function, so that none of it runs for input without Kueue's objects.
  return `exports.loadValidators = () => { const exports = {}; ${code}; return {${entries.join()}}; };\n`;
}
