import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import Ajv from 'ajv';
import standaloneCode from 'ajv/dist/standalone';
import { type BuildOptions, buildSync } from 'esbuild';
import { optionsSchema } from '../src/hosts/schema';

const PROGRAM = 'dist/krm-propagate.cjs';
const SHARED: BuildOptions = { bundle: true, platform: 'node', format: 'cjs', target: 'node20', logLevel: 'warning' };

function compileValidator(): void {
  const ajv = new Ajv({ code: { source: true }, verbose: true });
  ajv.addSchema(optionsSchema(), 'options');
  writeFileSync('src/hosts/generated/validate-options.cjs', standaloneCode(ajv, { validate: 'options' }));
}

compileValidator();
rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
buildSync({
  ...SHARED,
  entryPoints: ['src/cli/main.ts'],
  outfile: PROGRAM,
  minify: true,
  banner: { js: '#!/usr/bin/env node' },
});
chmodSync(PROGRAM, 0o755);
buildSync({ ...SHARED, entryPoints: ['src/api/index.ts'], outfile: 'dist/index.cjs' });
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '--project', 'tsconfig.types.json'], {
  stdio: 'inherit',
});
