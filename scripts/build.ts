import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { type BuildOptions, buildSync } from 'esbuild';
import { compileValidators } from './validators';

const PROGRAM = 'dist/krm-propagate.cjs';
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

/** With every function compiled, not only those that V8 would compile at once. */
function compiledCode(source: string): Buffer {
  setFlagsFromString('--no-lazy');
  const script = new Script(source);
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

/** One file that needs nothing else: the launcher, with the whole program inside it as text. */
function buildProgram(): void {
  const { outputFiles, metafile } = buildSync({
    ...SHARED,
    entryPoints: ['src/cli/main.ts'],
    minify: true,
    write: false,
    metafile: true,
    supported: { 'dynamic-import': false },
  });
  const source = `(function (require) {${outputFiles[0]?.text}\n})`;
  const hash = createHash('sha256').update(source).digest('hex').slice(0, 16);
  const define = { PROGRAM_SOURCE: JSON.stringify(source), PROGRAM_HASH: JSON.stringify(hash) };
  buildSync({
    ...SHARED,
    entryPoints: ['src/cli/launcher.ts'],
    outfile: PROGRAM,
    define,
    banner: { js: '#!/usr/bin/env node' },
  });
  chmodSync(PROGRAM, 0o755);
  writeFileSync(
    `dist/krm-propagate-${hash}-${process.version}-${process.platform}-${process.arch}.cache`,
    compiledCode(source),
  );
  writeFileSync('dist/THIRD-PARTY-NOTICES.txt', notices(Object.keys(metafile.inputs)));
}

compileValidators();
rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
buildProgram();
buildSync({ ...SHARED, entryPoints: ['src/api/index.ts'], outfile: 'dist/index.cjs' });
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '--project', 'tsconfig.types.json'], {
  stdio: 'inherit',
});
