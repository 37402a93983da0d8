import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { compiledCodeName, type Program } from '../src/cli/compiled-code';
import { nodeList, topologyJob, topologyQueues } from './bench/fleet';
import { mixedRepository } from './bench/mixed';
import { saved, toStream } from './bench/objects';
import { writeApps } from './bench/project';
import { resourceList } from './bench/repository';

/** One file that needs nothing else, and the compiled code beside it. `src/cli/launcher.ts` says how they are used. */

const EXECUTABLE = 'dist/krm-propagate.cjs';

/** Only a command or a flag leads to a module that is loaded on demand, and a KRM function has neither. */
const WITHOUT_COMMANDS: Plugin = {
  name: 'without-commands',
  setup: (plugin) =>
    plugin.onResolve({ filter: /^\./ }, ({ kind }) => (kind === 'dynamic-import' ? { external: true } : undefined)),
};

/** Its value ends at the first semicolon that closes a line with no indentation. */
const TOP_LEVEL_VARIABLE = /^(var \S+ = )([^]*?)(?<=^\S.*);$/gm;

/** Lets esbuild drop js-yaml's schemas and its writer, which are not used, and would be set up at each start. */
const ONLY_THE_PARSER: Plugin = {
  name: 'only-the-parser',
  setup: (plugin) =>
    plugin.onLoad({ filter: /js-yaml\.mjs$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(TOP_LEVEL_VARIABLE, '$1/* @__PURE__ */ (() => ($2))();'),
    })),
};

interface Bundle {
  readonly source: string;
  readonly program: Program;
  readonly inputs: readonly string[];
}

async function bundle(options: BuildOptions, ...plugins: Plugin[]): Promise<Bundle> {
  const { outputFiles, metafile } = await build({
    ...options,
    entryPoints: ['src/cli/main.ts'],
    plugins: [ONLY_THE_PARSER, ...plugins],
    minify: true,
    write: false,
    metafile: true,
    supported: { 'dynamic-import': false },
  });
  const text = `(function (require) {${outputFiles[0]?.text}\n})`;
  // The compiled code comes after it in a file, and V8 copies that unless it is aligned.
  const source = text.padEnd(Math.ceil(text.length / 8) * 8);
  // esbuild escapes all other characters, but for those in a pattern or a tagged template.
  const [raw] = /.{0,40}[^\n\t -~]/.exec(source) ?? [];
  if (raw !== undefined) throw new Error(`the program must be ASCII, so write an escape at the end of: ${raw}`);
  const hash = createHash('sha256').update(source).digest('hex').slice(0, 16);
  return { source, program: { hash, length: source.length }, inputs: Object.keys(metafile.inputs) };
}

/**
 * Saves V8's code for the functions that a run on a sample calls. The rest is compiled when it is called, which costs
 * less than loading the code of every command each time. V8's second tier is off meanwhile: it would mark the functions
 * that the sample makes warm, and compile those again at their first call in every run, however short. The program may
 * not set flags of its own here, since V8 takes the code back only under the flags that it was saved with.
 */
function saveCompiledCode({ source, program }: Bundle, args: readonly string[], input = ''): void {
  const path = `dist/${compiledCodeName(program)}`;
  const warmUp = `
    const script = new vm.Script(fs.readFileSync(process.argv[1], 'utf8'));
    const { setFlagsFromString } = v8;
    v8.setFlagsFromString = () => {};
    setFlagsFromString('--no-sparkplug');
    process.on('exit', () => {
      setFlagsFromString('--sparkplug');
      fs.appendFileSync(process.argv[1], script.createCachedData());
    });
    script.runInThisContext()(require);`;
  writeFileSync(path, source);
  // Without a PATH, the build is the same whether or not kustomize is installed.
  execFileSync(process.execPath, ['--eval', warmUp, path, ...args], { input, stdio: 'pipe', env: { PATH: '' } });
}

/** Returns the files that went into it. */
export async function buildExecutable(options: BuildOptions): Promise<readonly string[]> {
  const [whole, asFunction] = [await bundle(options), await bundle(options, WITHOUT_COMMANDS)];
  const packed = brotliCompressSync(whole.source, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } });
  await build({
    ...options,
    entryPoints: ['src/cli/launcher.ts'],
    outfile: EXECUTABLE,
    define: { PROGRAMS: JSON.stringify({ whole: whole.program, function: asFunction.program }) },
    banner: { js: '#!/usr/bin/env node' },
    footer: { js: `// ${packed.toString('base64')}` },
  });
  chmodSync(EXECUTABLE, 0o755);

  const { items } = mixedRepository(200);
  saveCompiledCode(asFunction, [], resourceList(items));
  const project = mkdtempSync(join(tmpdir(), 'krm-propagate-sample-'));
  try {
    writeApps(project, 1);
    saved(project, 'platform/jobs.yaml', [...items, toStream([...topologyQueues(), topologyJob(0)])].join('\n---\n'));
    const context = saved(project, 'nodes.json', JSON.stringify(nodeList(20)));
    saveCompiledCode(whole, ['check', '--rendered', '--fail-on=never', '--context', context, project]);
  } finally {
    rmSync(project, { recursive: true });
  }
  return whole.inputs;
}
