import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import { expect, test } from 'vitest';
import { FINDING_TYPES } from '../../functions';
import { flagOf, OPTIONS } from '../../src/engine/options';
import { job, platform, queued } from '../support/build';
import { cli, exec, folder, need, PROGRAM, ROOT } from '../support/programs';
import { toStream, toYaml } from '../support/run';

const cwd = join(ROOT, 'test/cases/users');
const TWO_TEAMS = '17-two-teams.yaml';

test.for([
  { file: 'check.txt', args: ['check', '--complete', TWO_TEAMS], status: 1 },
  {
    file: 'check.json',
    args: ['check', '--complete', '--format', 'json', '12-apply-flavor-only-when-certain.yaml'],
    status: 0,
  },
  { file: 'explain-jobset.txt', args: ['explain', 'jobset/train', '--complete', TWO_TEAMS], status: 0 },
  {
    file: 'explain-rayjob.txt',
    args: ['explain', 'RayJob/rl-09/submitter-tips-it', '09-rayjob-hidden-demand.yaml'],
    status: 1,
  },
])('$args', async ({ file, args, status }) => {
  const result = cli(args, { cwd });
  expect(result.status).toBe(status);
  await expect(result.stdout).toMatchFileSnapshot(`../fixtures/reports/${file}`);
});

test('the diff applies, and gives what render prints', () => {
  const args = ['render', '--complete', '--fail-on', 'never', TWO_TEAMS];
  const patched = applyPatch(readFileSync(join(cwd, TWO_TEAMS), 'utf8'), cli([...args, '--diff'], { cwd }).stdout);
  expect(patched).toBe(cli(args, { cwd }).stdout);
});

test('context is read, and neither emitted nor reported on', () => {
  const files = folder({
    'job.yaml': toYaml(job()),
    'platform.yaml': toStream([...platform('8000m'), job({}, { name: 'other', labels: queued }, { suspend: true })]),
  });
  const { stdout, stderr } = cli(['render', 'job.yaml', '--context', 'platform.yaml'], { cwd: files });
  expect([stdout.match(/^kind: .*/gm), stdout.includes('pool: cheap'), stderr]).toEqual([['kind: Job'], true, '']);
});

test('explain describes a finding, and suggests a name', () => {
  expect(cli(['explain', 'suspend-set']).stdout).toContain(
    FINDING_TYPES.find(({ code }) => code === 'suspend-set').remedy,
  );
  expect(cli(['explain', 'Job/to-big', TWO_TEAMS], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"Job/too-big"?'),
  });
});

test("the help names every option, and the version is the package's", () => {
  const { status, stdout } = cli(['--help']);
  expect([status, Object.keys(OPTIONS).filter((name) => !stdout.includes(flagOf(name)))]).toEqual([0, []]);
  expect(cli(['fn', 'apply-flavors', '--help'])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('kind: ApplyFlavors'),
  });
  expect(cli(['--version']).stdout.trim()).toBe(JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).version);
});

test('the executable runs by itself, without the compiled code beside it', () => {
  const alone = join(folder({ 'alone.cjs': readFileSync(PROGRAM) }), 'alone.cjs');
  expect(exec(process.execPath, [alone, 'check', TWO_TEAMS], { cwd })).toEqual(cli(['check', TWO_TEAMS], { cwd }));
});

test('a terminal gets the help, and colour', (context) => {
  const script = need(context, 'script', { optional: true });
  if (process.platform !== 'linux') context.skip("this takes util-linux's script");
  const onTerminal = (args) =>
    exec(script, ['-qec', `"${process.execPath}" "${PROGRAM}" ${args}`, '/dev/null'], { cwd, env: { TERM: 'xterm' } })
      .stdout;
  expect(onTerminal('')).toContain('Usage:');
  expect(onTerminal(`check --complete ${TWO_TEAMS}`)).toContain('\u001B[31merror');
});

test('every finding has a code of its own, and a test that names it', () => {
  const codes = FINDING_TYPES.map(({ code }) => code);
  const sources = Object.values(
    import.meta.glob('../**/*.test.ts', { query: '?raw', import: 'default', eager: true }),
  ).join('\n');
  expect(new Set(codes).size).toBe(codes.length);
  expect(codes.filter((code) => !sources.includes(code))).toEqual([]);
});
