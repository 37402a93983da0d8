import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, buildSync } from 'esbuild';
import { buildExecutable } from './executable';
import { compileValidators } from './validators';

const SHARED: BuildOptions = { bundle: true, platform: 'node', format: 'cjs', target: 'node20', logLevel: 'warning' };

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

async function main(): Promise<void> {
  compileValidators();
  rmSync('dist', { recursive: true, force: true });
  mkdirSync('dist');
  writeFileSync('dist/THIRD-PARTY-NOTICES.txt', notices(await buildExecutable(SHARED)));
  buildSync({ ...SHARED, entryPoints: ['src/api/index.ts'], outfile: 'dist/index.cjs' });
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '--project', 'tsconfig.types.json'], {
    stdio: 'inherit',
  });
}

void main();
