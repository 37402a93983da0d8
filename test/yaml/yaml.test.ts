import { describe, expect, test } from 'vitest';
import { AWKWARD_STRINGS } from '../../scripts/fuzz/mutate';
import { withNodeAt } from '../../src/resource/path';
import { fromData, toData } from '../../src/yaml/data';
import { readNode } from '../../src/yaml/document';
import { Fragment, verified } from '../../src/yaml/fragment';
import { spellString } from '../../src/yaml/scalars';
import { Source } from '../../src/yaml/source';
import { exec, need } from '../support/programs';
import { parse } from '../support/run';

const read = (text) => toData(readNode('in.yaml', text));

/** `edits` is a dotted path to its new data, or to undefined to remove it. */
function edit(text, edits) {
  const fragment = new Fragment(new Source('in.yaml', text), 0, text);
  const steps = (path) => path.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  const apply = (root, [path, data]) => withNodeAt(root, steps(path), data === undefined ? undefined : fromData(data));
  return fragment.rewrite(Object.entries(edits).reduce(apply, fragment.tree.root));
}

const PLAIN_VALUES = {
  y: true,
  Off: false,
  yEs: 'yEs',
  '0644': 420,
  '0o12': 10,
  '08': 8,
  '0X1F': 31,
  '0b11': 3,
  '1_000': 1000,
  '1e3': 1000,
  '1.10': 1.1,
  '-.5': -0.5,
  '22:22': '22:22',
  '2024-01-15': '2024-01-15',
  '1.2.3': '1.2.3',
  '~': null,
  '!!str 12': '12',
  '!!int "12"': 12,
};

describe('reading', () => {
  test.for(Object.entries(PLAIN_VALUES))('%s', ([text, value]) => {
    expect(read(`a: ${text}`)).toEqual({ a: value });
  });

  const viaKubectl = (context, body) => {
    const input = `apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\n${body}\n`;
    return JSON.parse(
      exec(need(context, 'kubectl', { optional: true }), ['label', '--local', '-f', '-', '-o', 'json', 'a=b'], {
        input,
      }).stdout,
    ).spec;
  };

  test('kubectl reads those values alike', (context) => {
    const lines = Object.keys(PLAIN_VALUES).map((text) => `- ${text}`);
    expect(viaKubectl(context, `spec:\n${lines.join('\n')}`)).toEqual(Object.values(PLAIN_VALUES));
  });

  test('kubectl and js-yaml read back every string that we write', (context) => {
    const body = `spec:\n${AWKWARD_STRINGS.map((text) => `- ${spellString(text)}`).join('\n')}`;
    expect(parse(body).spec).toEqual(AWKWARD_STRINGS);
    expect(viaKubectl(context, body)).toEqual(AWKWARD_STRINGS);
  });

  test.for([
    ['a merge, under its own keys', 'a: &a {x: 1, z: 2}\nb: {<<: *a, z: 3}', { x: 1, z: 3 }],
    ["kpt's tagged merge", 'a: &a {x: 1}\nb:\n  !!merge <<: *a', { x: 1 }],
    ['a list of merges, the first winning', 'b: {<<: [{x: 1}, {x: 2, z: 2}]}', { x: 1, z: 2 }],
    ['a quoted << as a key', 'b: {"<<": 1}', { '<<': 1 }],
    ['a bracket under its own key', 'a:\n  b: 0\nb:\n  c: [\n  1,\n2\n  ]', { c: [1, 2] }],
    ['a quoted string that runs on at the margin', 'b:\n  c: "one\ntwo"', { c: 'one two' }],
    ['directives', '%YAML 1.1\n---\nb: 1\n...\n', 1],
  ])('%s', ([, text, b]) => {
    expect(read(text).b).toEqual(b);
  });

  test.for([
    ['a: 1\n\tb: 2', /^in.yaml:2:\d+: .*tab/],
    ['a:\n  b: "open\n  c: 1\n', /^in.yaml:2:6: .*not closed/],
    ['a: {{ .Values.a }}', /^in.yaml:1:5: .*template/],
    ['a: {cpu: ${cpus}}', /placeholder .* needs quotes/],
    ['a: 1\n\uFEFFb: 2', /^in.yaml:2:1: .*byte order mark/],
    ['a:\n- "x" b: 1\n', /^in.yaml:2:7: .*follows a complete value/],
    ['a: *nowhere', /^in.yaml:1:4: .*no anchor/],
    ['a: &a [*a]', /inside its own anchor/],
    ['a: {<<: 1}', /takes a map/],
    ['a: "\\ud800"', /surrogate/],
    [`a: ${'['.repeat(256)}${']'.repeat(256)}`, /deeper than the limit of 256/],
    [`a: &a ${'['.repeat(200)}${']'.repeat(200)}\nb: ${'['.repeat(200)}*a${']'.repeat(200)}`, /deeper than the limit/],
  ])('refuses %j', ([text, message]) => {
    expect(() => read(text)).toThrow(message);
  });

  test('nesting up to the limit is read', () => {
    expect(JSON.stringify(read(`a: ${'['.repeat(255)}${']'.repeat(255)}`))).toHaveLength(516);
  });
});

describe('splicing', () => {
  test.for([
    ['after a trailing comment', 'a:\n  b: 1 # one\nc: 2\n', { 'a.x': 'v' }, 'a:\n  b: 1 # one\n  x: v\nc: 2\n'],
    [
      "in the file's indentation",
      'a:\n    b:\n      - 1\n',
      { 'x.k': ['v'] },
      'a:\n    b:\n      - 1\nx:\n    k:\n      - v\n',
    ],
    ["with the file's line ends", 'a:\r\n  b: 1\r\n', { 'a.x.k': 'v' }, 'a:\r\n  b: 1\r\n  x:\r\n    k: v\r\n'],
    ['with no final line break', 'a: 1', { x: 'v' }, 'a: 1\nx: v\n'],
    ['before a block scalar that ends the text', 'a: 1\nb: |\n  text', { x: 'v' }, 'a: 1\nx: v\nb: |\n  text'],
    [
      'after a block scalar',
      'a:\n  b: |+\n    text\n\nc: 1\n',
      { 'a.x': 'v' },
      'a:\n  b: |+\n    text\n\n  x: v\nc: 1\n',
    ],
    ['into an empty value', 'a: # none\nc: 1\n', { 'a.x': 'v' }, 'a: # none\n  x: v\nc: 1\n'],
    ['into null', 'a: null # none\n', { 'a.0': { k: 'v' } }, 'a: # none\n- k: v\n'],
    ['into empty brackets', 'a: {}\nb: [ ]\n', { 'a.x': 'v', 'b.0': 'no' }, 'a: {x: v}\nb: ["no" ]\n'],
    ['before a trailing comma', 'a: {b: 1, }\n', { 'a.x': '1' }, 'a: {b: 1, x: "1", }\n'],
    ['into the item of a list', '- a: 1\n- b: 2\n', { '0.x': 'v' }, '- a: 1\n  x: v\n- b: 2\n'],
    ['into two maps that end together', 'a:\n  b: 1\n', { x: 'v', 'a.k': 'v' }, 'a:\n  b: 1\n  k: v\nx: v\n'],
    ['as JSON on one line', '{"a":{"b":1}}', { 'a.x': { k: 'v' } }, '{"a":{"b":1, "x": {"k": "v"}}}'],
    [
      'as indented JSON',
      '{\n\t"a": 1\n}\n',
      { x: { k: ['v'] } },
      '{\n\t"a": 1,\n\t"x": {\n\t\t"k": [\n\t\t\t"v"\n\t\t]\n\t}\n}\n',
    ],
    [
      'beside a bracket under its own key',
      'a:\n  b: [\n    1\n  ]\n',
      { 'a.x': 'v', 'a.b.1': 2 },
      'a:\n  b: [\n    1,\n    2\n  ]\n  x: v\n',
    ],
    [
      'under an alias, there alone',
      'a: &a\n  m: 0644\nb: *a # same\n',
      { 'b.x': 'v' },
      'a: &a\n  m: 0644\nb: # same\n  m: 0644\n  x: v\n',
    ],
    ['under an anchor, there alone', 'a: &a\n  k: 1\nb: *a\n', { 'a.x': 'v' }, 'a: &a\n  k: 1\n  x: v\nb:\n  k: 1\n'],
    [
      'once, where anchor and alias want the same',
      'a: &a\n  k: 1\nb: *a\n',
      { 'a.x': 'v', 'b.x': 'v' },
      'a: &a\n  k: 1\n  x: v\nb: *a\n',
    ],
    ['beside a merge', 'a: &a {k: 1}\nb:\n  <<: *a\n', { 'b.x': 'v' }, 'a: &a {k: 1}\nb:\n  <<: *a\n  x: v\n'],
    [
      'under a merged anchor that its user overrides',
      'a: &a {k: 1}\nb: {<<: *a, x: w}\n',
      { 'a.x': 'v' },
      'a: &a {k: 1, x: v}\nb: {<<: *a, x: w}\n',
    ],
    [
      'under a merged anchor, there alone',
      'a: &a {k: 1}\nb: {<<: *a}\n',
      { 'a.x': 'v' },
      'a: &a {k: 1, x: v}\nb: {<<: {k: 1}}\n',
    ],
    ['a removal that keeps a comment', 'a: 1\nb: 2 # why\nc: 3\n', { b: undefined }, 'a: 1\n# why\nc: 3\n'],
    ['a removal in brackets', 'a: {b: 1, c: 2, d: 3}\n', { 'a.b': undefined, 'a.d': undefined }, 'a: {c: 2}\n'],
    ['a removal of the last key', 'a:\n  b: 1\nc: 2\n', { 'a.b': undefined }, 'a: {}\nc: 2\n'],
    ['beside a large integer', 'a: 9007199254740993\n', { x: 'v' }, 'a: 9007199254740993\nx: v\n'],
  ])('%s', ([, text, edits, expected]) => {
    expect(edit(text, edits)).toBe(expected);
  });

  test.for(['a: 2', 'a: [1', 'a: "1"'])('text that reads back otherwise is never returned: %s', (text) => {
    expect(() => verified(text, fromData({ a: 1 }), () => 'in.yaml:1:1')).toThrow(/does not read back/);
  });
});
