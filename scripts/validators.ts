import { writeFileSync } from 'node:fs';
import Ajv from 'ajv';
import standaloneCode from 'ajv/dist/standalone';
import { optionsSchema } from '../src/config/schema';
import { PROJECT_SCHEMAS } from '../src/project/validated-schemas';
import { kueueValidators } from './kueue-validators';

function projectValidators(): string {
  const ajv = new Ajv({
    code: { source: true },
    verbose: true,
    allErrors: true,
    allowUnionTypes: true,
    messages: false,
  });
  for (const [name, schema] of Object.entries(PROJECT_SCHEMAS)) ajv.addSchema(schema, name);
  return standaloneCode(ajv, Object.fromEntries(Object.keys(PROJECT_SCHEMAS).map((name) => [name, name])));
}

/** Compiles the JSON Schemas that the program checks against, so that it need not ship or start ajv. */
export function compileValidators(): void {
  const ajv = new Ajv({ code: { source: true }, verbose: true });
  ajv.addSchema(optionsSchema(), 'options');
  writeFileSync('src/config/generated/validate-options.cjs', standaloneCode(ajv, { validate: 'options' }));
  writeFileSync('src/kueue/schemas/generated/validators.cjs', kueueValidators());
  writeFileSync('src/project/generated/validators.cjs', projectValidators());
}
