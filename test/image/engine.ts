import { chmodSync, cpSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { exec, findProgram, ROOT } from '../support/programs';

export function succeed(program, args, options) {
  const { status, stdout, stderr } = exec(program, args, options);
  if (status !== 0) throw new Error(`${program} ${args.join(' ')}: exit ${status}\n${stdout}${stderr}`);
  return stdout;
}

function located(name) {
  const path = findProgram(name);
  if (path === undefined) throw new Error(`without a Docker engine, the image tests need ${name} on PATH`);
  return realpathSync(path);
}

function copyProgram(source, root, path) {
  cpSync(source, join(root, path));
  for (const [, library] of exec('ldd', [source]).stdout.matchAll(/\s(\/\S+) \(0x/g)) {
    cpSync(realpathSync(library), join(root, library));
  }
}

/** The local node and npm, laid out as in the node image. */
function layOutNode(root) {
  copyProgram(process.execPath, root, 'usr/local/bin/node');
  for (const [name, folder] of Object.entries({ sh: 'bin', chmod: 'bin', env: 'usr/bin' })) {
    copyProgram(located(name), root, join(folder, name));
  }
  cpSync(dirname(dirname(located('npm'))), join(root, 'usr/local/lib/node_modules/npm'), { recursive: true });
  symlinkSync('../lib/node_modules/npm/bin/npm-cli.js', join(root, 'usr/local/bin/npm'));
  for (const folder of ['etc', 'root', 'tmp']) mkdirSync(join(root, folder), { recursive: true });
  chmodSync(join(root, 'tmp'), 0o1777);
  writeFileSync(join(root, 'etc/passwd'), 'root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n');
}

function importImage(name, root, config, env) {
  const buildah = (...args) => succeed('buildah', args, { env }).trim();
  const container = buildah('from', 'scratch');
  buildah('copy', container, root, '/');
  buildah('config', ...config, container);
  buildah('commit', '--rm', container, name);
}

/** Stand-ins for the two images that the Dockerfile would pull, and the flags that make it use them. */
function localBases(scratch, env) {
  const [node, argocd] = [join(scratch, 'node'), join(scratch, 'argocd')];
  layOutNode(node);
  for (const name of ['kustomize', 'helm']) copyProgram(located(name), argocd, join('usr/local/bin', name));
  // The stand-in has no certificates, so the machine's npm fills the cache for it.
  for (const name of ['package.json', 'package-lock.json']) cpSync(join(ROOT, name), join(scratch, 'project', name));
  succeed('npm', ['ci', '--ignore-scripts', '--prefer-offline', '--prefix', join(scratch, 'project')]);
  const [cache, registry] = ['cache', 'registry'].map((key) => succeed('npm', ['config', 'get', key]).trim());
  const variables = [
    'PATH=/usr/local/bin:/usr/bin:/bin',
    'npm_config_offline=true',
    'npm_config_cache=/npm-cache',
    `npm_config_registry=${registry}`,
  ];
  importImage('localhost/node-base', node, ['--cmd', 'node', ...variables.flatMap((each) => ['--env', each])], env);
  importImage('localhost/argocd-base', argocd, [], env);
  return [
    '--build-arg=BASE=localhost/node-base',
    '--build-arg=ARGOCD_IMAGE=localhost/argocd-base',
    `--volume=${cache}:/npm-cache`,
  ];
}

/** An environment in which `docker` works: the engine if one answers, else buildah with a store under `scratch`. */
export function dockerEnvironment(scratch) {
  if (findProgram('docker') !== undefined && exec('docker', ['info']).status === 0) return process.env;
  located('buildah');
  const storage = join(scratch, 'storage.conf');
  writeFileSync(storage, `[storage]\ndriver = "vfs"\ngraphroot = "${scratch}/store"\nrunroot = "${scratch}/run"\n`);
  mkdirSync(join(scratch, 'bin'));
  symlinkSync(join(import.meta.dirname, 'docker-over-buildah'), join(scratch, 'bin/docker'));
  const env = {
    ...process.env,
    CONTAINERS_STORAGE_CONF: storage,
    PATH: [join(scratch, 'bin'), process.env.PATH].join(delimiter),
  };
  return { ...env, BUILD_FLAGS: JSON.stringify(localBases(scratch, env)) };
}
