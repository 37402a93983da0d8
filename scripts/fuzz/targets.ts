import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { readdirSync, readFileSync } from 'node:fs';
import { FAILSAFE_SCHEMA, loadAll, mergeTag } from 'js-yaml';
import { check, render } from '../../src/api';
import { nodeAt, withNodeAt } from '../../src/resource/path';
import { canonicalSpelling, formatQuantity, parseQuantity } from '../../src/resource/quantity';
import { InputError } from '../../src/support/input-error';
import { fromData } from '../../src/yaml/data';
import { type Document, readDocuments } from '../../src/yaml/document';
import { Fragment } from '../../src/yaml/fragment';
import { type Data, entriesOf, type Node, sameData, sequence, withKey } from '../../src/yaml/node';
import { compose } from '../../src/yaml/read/compose';
import { quickRead } from '../../src/yaml/read/quick-read';
import { Source } from '../../src/yaml/source';
import { AWKWARD_STRINGS, mutateText, randomData, randomPath } from './mutate';
import type { Random } from './random';
import { styledYaml } from './styled-yaml';

/** Each target makes one input, hands it to `show`, and throws if the product mishandles it. */
export type Target = (random: Random, show: (input: string) => void) => void;

const SAMPLES = ['test/cases/users', 'test/cases/hosts'].flatMap((folder) =>
  readdirSync(folder).map((name) => readFileSync(`${folder}/${name}`, 'utf8')),
);
const SCENARIOS = readFileSync('test/cases/kueue/decisions.jsonl', 'utf8')
  .trim()
  .split('\n')
  .map((line) => (JSON.parse(line) as { items: Data[] }).items);

function someYaml(random: Random): string {
  const documents = Array.from({ length: 1 + random.below(2) }, () => ({
    a: randomData(random, 3),
    b: randomData(random, 3),
  }));
  const text = styledYaml(random.chance(20) ? [{ kind: 'List', items: documents }] : documents, random);
  return random.chance(60) ? mutateText(text, random) : text;
}

/** Refusing bad input is right. Refusing our own output is a fault that the check before writing has caught. */
function unlessRefused<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (!(error instanceof InputError) || /read back|were lost/.test(error.message)) throw error;
    return undefined;
  }
}

function wholeRoot({ root, items }: Document): Node | undefined {
  return root?.kind === 'mapping' && items !== undefined
    ? withKey(root, 'items', sequence(items.map((item) => item.node())))
    : root;
}

function asStrings(node: Node): unknown {
  if (node.kind === 'scalar') return node.text;
  return node.kind === 'sequence'
    ? node.items.map(asStrings)
    : Object.fromEntries(entriesOf(node).map(([key, value]) => [key, asStrings(value)]));
}

/** Cutting text into pieces changes nothing, and the data is what js-yaml's own loader finds. */
const reader: Target = (random, show) => {
  const text = someYaml(random);
  show(text);
  const read = unlessRefused(() =>
    readDocuments(new Source('fuzz', text), (document) => ({ text: document.text, root: wholeRoot(document) })),
  );
  if (read === undefined) return;
  strictEqual(read.map((document) => document.text).join(''), text);
  let expected: unknown[];
  try {
    expected = loadAll(text, { schema: FAILSAFE_SCHEMA.withTags(mergeTag) });
  } catch {
    return;
  }
  const hasContent = (data: unknown): boolean => data !== '' && data !== null;
  // js-yaml takes `<<` for a merge even as a value, and builds an empty collection from a bare tag.
  // It also keeps a byte order mark after `---` as content, where kubectl and we take it for a file's start.
  if (/^\uFEFF/m.test(text) || /!!map|[^\n]<<(?!:)|<<$/m.test(text)) return;
  deepStrictEqual(
    read.flatMap(({ root }) => (root === undefined ? [] : [asStrings(root)])).filter(hasContent),
    expected.filter(hasContent),
  );
};

/** Whatever the short cut reads, js-yaml reads alike. */
const shortCut: Target = (random, show) => {
  const whole = random.chance(50) ? someYaml(random) : random.pick(random.pick(SAMPLES).split(/^(?=---|- )/m));
  const lines = whole.split('\n');
  const first = random.below(lines.length);
  const part = random.chance(50) ? whole : `${lines.slice(first, first + 1 + random.below(8)).join('\n')}\n`;
  const text = random.chance(80) ? mutateText(part, random) : part;
  show(text);
  const root = quickRead(text);
  if (root !== undefined) deepStrictEqual({ root, hasAliases: false, repeatedKeys: [] }, compose(text));
};

function randomEdit(root: Node, random: Random): Node {
  const path = randomPath(root, random);
  const node = nodeAt(root, path);
  const value = fromData(randomData(random, 2));
  if (path.length > 0 && random.chance(40)) {
    return withNodeAt(root, path, random.chance(50) ? undefined : value) ?? root;
  }
  if (node?.kind === 'sequence') return withNodeAt(root, [...path, node.items.length], value) ?? root;
  if (node?.kind === 'scalar' && node.type !== 'null') return root;
  return withNodeAt(root, [...path, random.chance(80) ? 'new' : random.pick(AWKWARD_STRINGS)], value) ?? root;
}

/** Any edit of any tree can be written, and reads back. */
const splicer: Target = (random, show) => {
  const text = someYaml(random);
  for (const document of unlessRefused(() =>
    readDocuments(new Source('fuzz', text), (each) => (wholeRoot(each), each)),
  ) ?? []) {
    const fragment = new Fragment(new Source('fuzz', document.text), 0, document.text);
    const { root } = fragment.tree;
    if (root?.kind !== 'mapping') continue;
    let wanted: Node = root;
    for (let count = 1 + random.below(3); count > 0; count--) wanted = randomEdit(wanted, random);
    if (wanted.kind !== 'mapping' || wanted.keys.length === 0) continue;
    show(`${document.text}\n# wanted: ${JSON.stringify(asStrings(wanted))}`);
    const result = fragment.rewrite(wanted);
    ok(sameData(new Fragment(new Source('fuzz', result), 0, result).tree.root, wanted));
  }
};

const quantities: Target = (random, show) => {
  const parts = [
    '',
    '-',
    '+',
    '0',
    '1',
    '15',
    '999',
    '1024',
    '.',
    '.5',
    '.001',
    'e',
    'E',
    'e3',
    'e-7',
    'e99999999999',
    'm',
    'n',
    'k',
    'K',
    'Ki',
    'Gi',
    'Ei',
    ' ',
  ];
  const text = Array.from({ length: 1 + random.below(5) }, () => random.pick(parts)).join('');
  show(text);
  const amount = parseQuantity(text);
  if (amount === undefined) return ok(!/^\d+(?:\.\d+)?(?:[mk]|[KG]i)?$/.test(text), 'a plain quantity was refused');
  if (amount > 10n ** 100n || amount < -(10n ** 100n)) return;
  for (const spelt of [
    formatQuantity('cpu', amount),
    formatQuantity('memory', amount),
    canonicalSpelling(text, amount),
  ]) {
    strictEqual(parseQuantity(spelt), amount);
  }
  const [, number = '', suffix = ''] = /^(.*?)(m|n|k|E|Ki|Gi|Ei)?$/.exec(text.trim()) ?? [];
  const near =
    Number(number) * ({ m: 1e-3, n: 1e-9, k: 1e3, E: 1e18, Ki: 2 ** 10, Gi: 2 ** 30, Ei: 2 ** 60 }[suffix] ?? 1) * 1e9;
  ok(Math.abs(Number(amount) - near) <= 1 + Math.abs(near) * 1e-12, `${amount} is not ${near}`);
};

/** Manifests with a value of another type somewhere, or with damaged text, never crash it, and render settles. */
const commands: Target = (random, show) => {
  const items = random.pick(SCENARIOS).map((item) => (random.chance(25) ? mistyped(item, random) : item));
  const source = random.chance(25)
    ? random.pick(SAMPLES).replace('kind: ResourceList', 'kind: List')
    : styledYaml(items, random);
  const text = random.chance(50) ? mutateText(source, random) : source;
  const options = {
    complete: random.chance(50),
    track: random.chance(50),
    resolve: random.pick(['certain', 'first'] as const),
    failOn: 'never',
  } as const;
  show(`${text}\n# options: ${JSON.stringify(options)}`);
  unlessRefused(() => check(text, options));
  const output = unlessRefused(() => render(text, options).output);
  if (output !== undefined) strictEqual(render(output, options).output, output);
};

function mistyped(data: Data, random: Random): Data {
  if (data === null || typeof data !== 'object') return randomData(random, 1);
  const entries = Object.entries(data) as [string, Data][];
  const index = random.below(entries.length);
  const changed = entries.map(([key, value], each): [string, Data] => [
    key,
    each !== index ? value : random.chance(85) ? mistyped(value, random) : randomData(random, 1),
  ]);
  return Array.isArray(data) ? changed.map(([, value]) => value) : Object.fromEntries(changed);
}

export const TARGETS: Readonly<Record<string, Target>> = { reader, shortCut, splicer, quantities, commands };
