import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { FUNCTION_NAMES } from '../../src/engine/options';
import { commandsOf, copyOf, runCommands } from '../support/docs';
import { cli, exec, ROOT } from '../support/programs';

const PAGES = [
  'README.md',
  'examples/README.md',
  ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
  ...FUNCTION_NAMES.map((name) => `functions/${name}/README.md`),
];
const read = (page) => readFileSync(join(ROOT, page), 'utf8');

test.for(['README.md', 'docs/in-place.md'])('the commands of %s run', (page) => {
  const commands = commandsOf(page).filter(({ script }) => !script.startsWith('npm ci'));
  expect(runCommands(commands, { cwd: copyOf('examples') })).toHaveLength(commands.length);
});

test('npm start shows a change', () => {
  expect(exec('npm', ['start'], { cwd: ROOT })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('+    kueue.x-k8s.io/queue-name: training'),
  });
});

test('the configs on the options page are accepted', () => {
  const configs = [...read('docs/options.md').matchAll(/```yaml\n([^]*?)```/g)].map(([, config]) =>
    config.replace(/^/gm, '  '),
  );
  expect(
    configs.map((config) => cli([], { input: `kind: ResourceList\nitems: []\nfunctionConfig:\n${config}` }).status),
  ).toEqual([0, 0]);
});

test.for(PAGES)('the links of %s lead somewhere', (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https:)([^)#]+)[^)]*\)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
});
