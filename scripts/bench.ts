import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { GROWTHS } from './bench/growth';
import { type Contender, type Figures, measure } from './bench/measure';
import { repository, resourceList } from './bench/repository';

/** `npm run bench -- [--rounds N] [--only peers|scale|growth]`. YQ names Go's yq if `yq` is another program. */

const { values } = parseArgs({ options: { rounds: { type: 'string', default: '7' }, only: { type: 'string' } } });
const rounds = Number(values.rounds);
const folder = mkdtempSync(join(tmpdir(), 'krm-propagate-bench-'));
const scratch = join(folder, 'run');
const OURS = [process.execPath, resolve('dist/krm-propagate.cjs')];
const YQ = process.env['YQ'] ?? 'yq';

function saved(name: string, text: string): string {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const identity = `require(${JSON.stringify(resolve('node_modules/kpt-functions'))}).run(Object.assign(async () => {}, { usage: '' }));`;
const SDK = [process.execPath, saved('identity.cjs', identity)];

function contenders(count: number): Record<'ours' | 'yq' | 'sdk', Contender> {
  const items = repository(count);
  const input = saved(`${count}.yaml`, resourceList(items));
  const everyItem = ['config.kubernetes.io/index', items.length] as const;
  const done = [
    '\n    labels:\n      kueue.x-k8s.io/queue-name: main\n',
    ' nodeSelector:\n',
    ' - key: example.com/batch\n',
  ];
  return {
    ours: { command: OURS, input, expects: [everyItem, ...done.map((text) => [text, count / 4] as const)] },
    yq: { command: [YQ, '.'], input, expects: [everyItem] },
    sdk: { command: SDK, input, expects: [['kind: JobSet', count / 4]] },
  };
}

function row(name: string, { seconds, mebibytes }: Figures): void {
  console.log(`  ${name.padEnd(24)} ${seconds.toFixed(3).padStart(8)} s ${mebibytes.toFixed(0).padStart(6)} MiB`);
}

function ratio(name: string, value: number, target: number): void {
  console.log(
    `  ${name.padEnd(24)} ${value.toFixed(2).padStart(8)}   target ${target}: ${value <= target ? 'met' : 'MISSED'}`,
  );
}

function againstPeers(count: number, times: number): Record<'ours' | 'yq' | 'sdk', Figures> {
  console.log(`\n${count} resources`);
  const figures = measure(contenders(count), times, scratch);
  row('krm-propagate', figures.ours);
  row('yq', figures.yq);
  row('kpt-functions identity', figures.sdk);
  return figures;
}

function peers(): void {
  const version = spawnSync(YQ, ['--version'], { encoding: 'utf8' });
  if (version.error !== undefined || !version.stdout.includes('mikefarah')) {
    throw new Error("the benchmark needs Go's yq (conda-forge: go-yq) on PATH, or in YQ");
  }
  const large = againstPeers(10_000, rounds);
  ratio('time against yq', large.ours.seconds / large.yq.seconds, 0.33);
  ratio('time against the SDK', large.ours.seconds / large.sdk.seconds, 0.75);
  ratio('memory against yq', large.ours.mebibytes / large.yq.mebibytes, 0.2);
  const small = againstPeers(20, rounds * 5);
  ratio('time against the SDK', small.ours.seconds / small.sdk.seconds, 0.6);
}

function scale(): void {
  console.log('\n100000 resources');
  const { small, large } = measure(
    { small: contenders(10_000).ours, large: contenders(100_000).ours },
    Math.min(rounds, 3),
    scratch,
  );
  row('10000', small);
  row('100000', large);
  ratio('time against 10000', large.seconds / small.seconds, 11);
}

function growth(): void {
  for (const each of GROWTHS) {
    const contender = (size: number): Contender => {
      const { args, stdin } = each.prepare(size, join(folder, `files-${size}`));
      return { command: [...OURS, ...args], input: saved(`growth-${size}`, stdin), expects: [each.expect(size)] };
    };
    console.log(`\n${each.name}`);
    const { small, large } = measure(
      { small: contender(each.size), large: contender(each.size * 10) },
      Math.min(rounds, 3),
      scratch,
    );
    row(String(each.size), small);
    row(String(each.size * 10), large);
    ratio('ten times the size', large.seconds / small.seconds, 11);
  }
}

try {
  console.log(`Node.js ${process.version}, ${cpus().length} × ${cpus()[0]?.model}; medians of whole processes`);
  for (const [name, part] of Object.entries({ peers, scale, growth })) if ((values.only ?? name) === name) part();
} finally {
  rmSync(folder, { recursive: true, force: true });
}
