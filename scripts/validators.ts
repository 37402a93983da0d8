import { writeFileSync } from 'node:fs';
import Ajv from 'ajv';
import standaloneCode from 'ajv/dist/standalone';
import { optionsSchema } from '../src/config/schema';
import { kueueValidators } from './kueue-validators';

/** Compiles the JSON Schemas that the program checks against, so that it need not ship or start ajv. */
export function compileValidators(): void {
  const ajv = new Ajv({ code: { source: true }, verbose: true });
  ajv.addSchema(optionsSchema(), 'options');
  writeFileSync('src/config/generated/validate-options.cjs', standaloneCode(ajv, { validate: 'options' }));
  writeFileSync('src/kueue/schemas/generated/validators.cjs', kueueValidators());
}
