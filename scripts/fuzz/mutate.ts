import { nodeAt, type Path, withNodeAt } from '../../src/resource/path';
import { fromData } from '../../src/yaml/data';
import { childrenOf, type Data, type Node, renameKey } from '../../src/yaml/node';
import type { Random } from './random';

const TOKENS = [
  ' ;  ;\n;\r\n;\r;\t;:;: ;- ;? ;,;#; # c;{;};[;];{};[];";\';\\',
  '&a ;*a;<<: *a;!!str ;!!map ;!x ;|;|-; |\n  a\n; |-\n      a\n\n;|+;>-;|2;~;null;\n---\n;\n...\n;%YAML 1.1\n',
  'yes;0644;1e400;-1;0.5;${x};__proto__;\uFEFF;\u2028;\u0085;\u001B;é;😀',
  "on;1.50;0x1F;_;1e7;.5;\\';\\/;\u2029;\u007F;\n---# c\n;!!binary Zm9v ;!<tag:yaml.org,2002:str> ;! ;, <<: {a: 1};\n\t;-;?",
].flatMap((group) => group.split(';'));

export const AWKWARD_STRINGS = [
  ';no;Y;null;~;1e3;007;0X1F;0o12;1_000;2024-1-5;22:22;.inf;<<;=;-;- a;? a',
  'a: b;a #b; a;a ;*a;&a;!a;|;%a;@a;{a};[a];a,b;it\'s;"q";a\\n;a\nb;a\n;a\r\nb',
  '\t;\u0000;\u007F;\u0085;\u00A0;\u2028;\uFEFF;é;😀;---;...;constructor;__proto__',
].flatMap((group) => group.split(';'));

const NEW_KEYS = AWKWARD_STRINGS.filter((each) => each !== '<<');

export function mutateText(text: string, random: Random): string {
  let result = text;
  for (let count = 1 + random.below(3); count > 0; count--) {
    const at = random.below(result.length + 1);
    const lineEnd = result.includes('\n', at) ? result.indexOf('\n', at) : result.length;
    const other = random.below(result.length + 1);
    const [start, end, insert] = random.pick<[number, number, string]>([
      [at, at, random.pick(TOKENS)],
      [lineEnd, lineEnd, random.pick(TOKENS)],
      [at, at + 1 + random.below(4), ''],
      [at, lineEnd, random.pick(TOKENS)],
      [result.lastIndexOf('\n', at) + 1, lineEnd + 1, ''],
      [at, at, result.slice(other, other + random.below(60))],
      [random.chance(20) ? at : result.length, result.length, ''],
    ]);
    result = result.slice(0, start) + insert + result.slice(Math.max(start, end));
  }
  // Half of a surrogate pair cannot come from a file.
  return Buffer.from(result).toString();
}

export function randomData(random: Random, depth: number): Data {
  const size = depth === 0 ? 0 : random.below(4);
  const key = (): string => (random.chance(90) ? random.pick(['a', 'b', 'c', 'd', 'e']) : random.pick(NEW_KEYS));
  if (size === 0) {
    return random.pick<() => Data>([
      () => null,
      () => 1,
      () => true,
      () => 'v',
      () => 'w',
      () => ({}),
      () => [],
      () => random.pick(AWKWARD_STRINGS),
    ])();
  }
  const children = Array.from({ length: size }, () => randomData(random, depth - 1));
  return random.chance(30) ? children : Object.fromEntries(children.map((child) => [key(), child]));
}

/** The path of some node of a tree. */
function randomPath(root: Node, random: Random): Path {
  const path: (string | number)[] = [];
  for (let node: Node | undefined = root; node !== undefined && childrenOf(node).length > 0 && random.chance(85);) {
    const index = random.below(childrenOf(node).length);
    path.push(node.kind === 'mapping' ? (node.keys[index] ?? '') : index);
    node = childrenOf(node)[index];
  }
  return path;
}

/** Adds, removes, replaces or renames something. */
export function randomEdit(root: Node, random: Random): Node {
  const path = randomPath(root, random);
  const node = nodeAt(root, path);
  const value = fromData(randomData(random, 2));
  if (path.length > 0 && random.chance(40)) {
    return withNodeAt(root, path, random.chance(50) ? undefined : value) ?? root;
  }
  if (node?.kind === 'mapping' && node.keys.length > 0 && random.chance(25)) {
    const to = random.chance(80) ? 'renamed' : random.pick(NEW_KEYS);
    if (!node.keys.includes(to)) return withNodeAt(root, path, renameKey(node, random.pick(node.keys), to)) ?? root;
  }
  if (node?.kind === 'sequence') return withNodeAt(root, [...path, node.items.length], value) ?? root;
  if (node?.kind === 'scalar' && node.type !== 'null') return root;
  return withNodeAt(root, [...path, random.chance(80) ? 'new' : random.pick(NEW_KEYS)], value) ?? root;
}
