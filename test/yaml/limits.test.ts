import { describe, expect, test } from 'vitest';
import { render } from '../../src/api';
import { readDocuments } from '../../src/yaml/document';
import { ValueBudget } from '../../src/yaml/limits';
import { Source } from '../../src/yaml/source';
import { job } from '../support/build';
import { exec, folder, PROGRAM } from '../support/programs';
import { onlyInserts, toYaml } from '../support/run';

/** Nothing here is timed. The sizes are such that work which grows faster than the input would never end. */

const JOB = toYaml(job({ labels: { a: 'b' } }, { annotations: { 'config.kubernetes.io/index': '0' } }));
const times = (count, piece) => Array.from({ length: count }, (_, index) => piece(index)).join('');

const ALIASES = `a0: &a0 [1]\n${times(11, (level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}, *a${level}]\n`)}`;

describe('is rendered', () => {
  test.for([
    ['a plain scalar of 6 MB', () => `${JOB}x: ${'ab '.repeat(2 << 20)}c\n`],
    ['a string of 100,000 lines that are not indented', () => `${JOB}x: '${'line\n'.repeat(100_000)}'\n`],
    [
      '500 documents whose aliases each stand for 800,000 values',
      () => times(500, (index) => `---\n${JOB.replace('train', `j${index}`)}${ALIASES}`),
    ],
  ])('%s', ([, make]) => {
    const input = make();
    const { output } = render(input);
    expect([output.length > input.length, onlyInserts(input, output)]).toEqual([true, true]);
  });
});

test('500 queues with such aliases are checked against their schema', () => {
  const queue = (index) =>
    `---\napiVersion: kueue.x-k8s.io/v1beta2\nkind: ClusterQueue\nmetadata: {name: q${index}}\n${ALIASES}`;
  const { findings } = render(times(500, queue));
  expect(
    new Set(findings.filter(({ code }) => code === 'unknown-field').map(({ resource }) => resource.name)).size,
  ).toBe(500);
});

test('JSON that is cut short inside a long string of escapes is refused', () => {
  expect(() => render(`{"kind": "ConfigMap", "data": "${'\\"k\\": '.repeat(300_000)}`)).toThrow(
    /1:\d+: .*unexpected end/,
  );
});

test('a flow list of 19 MiB is refused by the limit, under a heap of 512 MiB', () => {
  const cwd = folder({ 'a.yaml': `${JOB}x: [${'a,'.repeat(10_000_000)}]\n` });
  expect(exec(process.execPath, ['--max-old-space-size=512', PROGRAM, 'render', '.'], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/a.yaml:1:1: .*limit of 1000000 values.*--max-old-space-size/),
  });
});

test('a Node with a million and a half labels is refused by the limit, under a heap of 512 MiB', () => {
  const labels = Array.from({ length: 1_500_000 }, (_, index) => `"example.com/${index}":"value-number-${index}"`);
  const node = `{"apiVersion":"v1","kind":"Node","metadata":{"name":"a","labels":{${labels.join()}}}}`;
  const cwd = folder({ 'a.yaml': JOB, 'nodes.json': `{"apiVersion":"v1","kind":"List","items":[${node}]}` });
  const args = ['--max-old-space-size=512', PROGRAM, 'check', 'a.yaml', '--context', 'nodes.json'];
  expect(exec(process.execPath, args, { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/nodes.json: .*limit of 1000000 values/),
  });
});

describe('with room for 160 more values', () => {
  function read(text, { heaps = 1, release = true } = {}) {
    const budget = new ValueBudget(() => heaps * 2 ** 29);
    budget.keep(999_840, () => '');
    return readDocuments(new Source('in', text, { budget }), ({ items = [] }) =>
      items.map((item) => {
        const { kind } = item.node();
        if (release) item.fragment.release();
        return kind;
      }),
    ).flat();
  }
  const LIST = {
    kind: 'List',
    items: Array.from({ length: 10 }, (_, index) => ({ name: `item-${index}`, a: Array(20).fill(1) })),
  };
  const [YAML, JSON_TEXT] = [toYaml(LIST), JSON.stringify(LIST, undefined, 1)];

  test.for([YAML, JSON_TEXT])('only the items that are kept count, and a larger heap has more room', (text) => {
    expect(read(text)).toHaveLength(10);
    expect(() => read(text, { release: false })).toThrow(/^in:\d+:\d+: .*limit of 1000000 values/);
    expect(read(text, { release: false, heaps: 2 })).toHaveLength(10);
  });

  test('empty documents count too', () => {
    expect(() => read('---\n'.repeat(100))).toThrow(/limit/);
  });

  test.for([
    ['in another item', YAML.replace('item-0', '&first item-0').replace('item-7', '*first')],
    ['before the items', `x: &first a\n${YAML.replace('item-7', '*first')}`],
    ['in an item, for a key after them', `${YAML.replace('item-0', '&first item-0')}x: *first\n`],
  ])('an anchor %s is named as what makes a list too large', ([, text]) => {
    expect(() => read(text)).toThrow(/^in:1:1: the anchor &first .* limit of 1000000 values\. Write .*max-old-space/);
    expect(read(text, { heaps: 2 })).toHaveLength(10);
  });

  test.for([
    YAML.replace('item-7', '*item-7'),
    YAML.replace('item-7', '[item-7'),
    JSON_TEXT.replace('"item-7",', '"item-7" 1,'),
  ])('a fault in a list that is too large to parse whole is named by its line', (text) => {
    expect(() => read(text)).toThrow(
      new RegExp(`^in:${text.slice(0, text.indexOf('item-7')).split('\n').length}:\\d+: not valid`),
    );
  });
});
