import type { ValidateFunction } from 'ajv';

/** ajv's compiled form of each schema in `../table.ts`, by `validatorKey`. `npm run build` writes it. */
export function loadValidators(): Readonly<Record<string, ValidateFunction>>;
