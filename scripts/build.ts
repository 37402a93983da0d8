import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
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

/** The licences of the libraries in the bundle. */
function notices(inputs: readonly string[]): string {
  const packages = new Set(inputs.flatMap((path) => /node_modules\/[^/]+/.exec(path) ?? []));
  const notice = (folder: string): string => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8')) as {
      name: string;
      license: string;
    };
    return `${name} (${license})\n\n${file === undefined ? '' : readFileSync(`${folder}/${file}`, 'utf8')}`;
  };
  return [...packages].sort().map(notice).join('\n\n');
}

compileValidator();
rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
const { metafile } = buildSync({
  ...SHARED,
  metafile: true,
  entryPoints: ['src/cli/main.ts'],
  outfile: PROGRAM,
  minify: true,
  banner: { js: '#!/usr/bin/env node' },
});
chmodSync(PROGRAM, 0o755);
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', notices(Object.keys(metafile.inputs)));
buildSync({ ...SHARED, entryPoints: ['src/api/index.ts'], outfile: 'dist/index.cjs' });
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '--project', 'tsconfig.types.json'], {
  stdio: 'inherit',
});
