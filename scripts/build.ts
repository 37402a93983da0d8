import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, buildSync } from 'esbuild';
import { compiledCodeName } from '../src/cli/compiled-code';
import { mixedRepository } from './bench/mixed';
import { resourceList } from './bench/repository';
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

/**
 * Saves V8's code for the functions that a run on a sample calls. The rest is compiled when it is called, which costs
 * less than loading the code of every command each time.
 */
function saveCompiledCode(source: string, path: string): void {
  const warmUp = `
    const script = new vm.Script(fs.readFileSync(${JSON.stringify(path)}, 'utf8'));
    process.on('exit', () => fs.writeFileSync(${JSON.stringify(path)}, script.createCachedData()));
    script.runInThisContext()(require);`;
  writeFileSync(path, source);
  const input = resourceList(mixedRepository(40).items);
  execFileSync(process.execPath, ['--eval', warmUp], { input, stdio: ['pipe', 'ignore', 'inherit'] });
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
  buildSync({
    ...SHARED,
    entryPoints: ['src/cli/launcher.ts'],
    outfile: PROGRAM,
    define: { PROGRAM_SOURCE: JSON.stringify(source), PROGRAM_HASH: JSON.stringify(hash) },
    banner: { js: '#!/usr/bin/env node' },
  });
  chmodSync(PROGRAM, 0o755);
  saveCompiledCode(source, `dist/${compiledCodeName(hash)}`);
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
