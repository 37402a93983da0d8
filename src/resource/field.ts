import { quote } from '../support/wording';
import { isAbsent, type Node } from '../yaml/node';
import { booleanValue, decimalText } from '../yaml/scalars';
import { child, formatPath, type Path, type Step } from './path';
import { isPlaceholder } from './placeholder';
import { parseQuantity } from './quantity';
import type { Resource } from './resource';

/** Something met while reading a field. After `invalid` and `placeholder` the reader goes on as if it were absent. */
export interface Problem {
  readonly kind: 'invalid' | 'placeholder' | 'unquoted';
  readonly at: Field;
  readonly message: string;
}

const MAX_INT32 = 2 ** 31 - 1;
const NO_FIELDS: readonly Field[] = [];
const NO_STRINGS: ReadonlyMap<string, string> = new Map();

function describeNode(node: Node): string {
  if (node.kind !== 'scalar') return node.kind === 'mapping' ? 'a map' : 'a list';
  return node.type === 'string' ? quote(node.text) : node.text;
}

/** A place in a resource, which need not exist. Fields from one root share its list of problems. */
export class Field {
  readonly resource: Resource;
  readonly node: Node | undefined;
  readonly parent: Field | undefined;
  readonly step: Step | undefined;
  readonly problems: Problem[];

  private constructor(resource: Resource, node: Node | undefined, problems: Problem[], parent?: Field, step?: Step) {
    this.resource = resource;
    this.node = node;
    this.problems = problems;
    this.parent = parent;
    this.step = step;
  }

  static of(resource: Resource, problems: Problem[] = []): Field {
    return new Field(resource, resource.root, problems);
  }

  /** Null counts as absent. */
  get exists(): boolean {
    return !isAbsent(this.node);
  }

  get path(): Step[] {
    if (this.parent === undefined || this.step === undefined) return [];
    const { path } = this.parent;
    path.push(this.step);
    return path;
  }

  get pathText(): string {
    return formatPath(this.path);
  }

  /** Where this field's key or dash is in its fragment, or that of the nearest parent that is written. */
  get offset(): number {
    const holder = this.parent?.node;
    if (this.node === undefined || this.node.start < 0) return this.parent?.offset ?? 0;
    if (holder?.kind !== 'mapping' || holder.written !== undefined) return this.node.start;
    return holder.marks[holder.values.indexOf(this.node)] ?? this.node.start;
  }

  /** Whether an edit here would have to replace something else, such as a placeholder for a whole map. */
  get isObstructed(): boolean {
    if (this.parent === undefined) return false;
    const expected = typeof this.step === 'string' ? 'mapping' : 'sequence';
    return this.parent.exists ? this.parent.node?.kind !== expected : this.parent.isObstructed;
  }

  at(step: Step, ...rest: Step[]): Field {
    const { node } = this;
    if (node !== undefined && node.kind !== (typeof step === 'string' ? 'mapping' : 'sequence')) {
      this.expected(typeof step === 'string' ? 'a map' : 'a list');
    }
    const field = new Field(this.resource, child(node, step), this.problems, this, step);
    return rest.length === 0 ? field : field.in(rest);
  }

  in(path: Path): Field {
    return path.reduce(stepInto, this);
  }

  items(): readonly Field[] {
    if (this.node?.kind !== 'sequence') return this.expected('a list') ?? NO_FIELDS;
    return this.node.items.map((item, index) => new Field(this.resource, item, this.problems, this, index));
  }

  /** The values of a map; each one's `key` is its key. */
  entries(): readonly Field[] {
    if (this.node === undefined) return NO_FIELDS;
    if (this.node?.kind !== 'mapping') return this.expected('a map') ?? NO_FIELDS;
    const { keys, values } = this.node;
    return values.map((value, index) => new Field(this.resource, value, this.problems, this, keys[index]));
  }

  get key(): string {
    return typeof this.step === 'string' ? this.step : '';
  }

  /** A value that YAML reads as a number or a boolean gives its source text, which is what its author meant. */
  string(): string | undefined {
    const { node } = this;
    if (node?.kind !== 'scalar' || node.type === 'null') return this.expected('a string');
    if (node.type !== 'string') {
      this.note('unquoted', `${node.text} reads as a ${node.type}, but a string belongs here`);
    }
    return node.text;
  }

  /** A string that decides something, so that a placeholder leaves the answer open. Empty counts as absent. */
  name(): string | undefined {
    const text = this.string();
    if (text !== undefined && isPlaceholder(text)) return this.expected('a name');
    return text === '' ? undefined : text;
  }

  oneOf<T extends string>(choices: readonly T[]): T | undefined {
    const text = this.name();
    if (text === undefined) return undefined;
    return choices.find((choice) => choice === text) ?? this.expected(`one of ${choices.join(', ')}`);
  }

  /** As the API server reads labels, a null value is the empty string. */
  strings(): ReadonlyMap<string, string> {
    if (this.node === undefined) return NO_STRINGS;
    const strings = new Map<string, string>();
    for (const entry of this.entries()) strings.set(entry.key, entry.string() ?? '');
    return strings;
  }

  names(): string[] {
    return this.items().flatMap((item) => item.name() ?? []);
  }

  boolean(): boolean | undefined {
    const { node } = this;
    return node?.kind === 'scalar' && node.type === 'boolean'
      ? booleanValue(node.text)
      : this.expected('true or false');
  }

  integer(): number | undefined {
    const { node } = this;
    const value = node?.kind === 'scalar' && node.type === 'number' ? Number(decimalText(node.text)) : Number.NaN;
    return Number.isInteger(value) ? value : this.expected('a whole number');
  }

  count(): number | undefined {
    const value = this.integer();
    if (value === undefined || (value >= 0 && value <= MAX_INT32)) return value;
    return this.expected(`a whole number from 0 to ${MAX_INT32}`);
  }

  /** In billionths of a unit. */
  quantity(): bigint | undefined {
    const { node } = this;
    const text = node?.kind === 'scalar' ? (node.type === 'number' ? decimalText(node.text) : node.text) : '';
    return parseQuantity(text) ?? this.expected('a quantity such as 4, 500m or 16Gi');
  }

  /** Notes that the field, if it is there, is not what it should be. */
  expected(what: string): undefined {
    const { node } = this;
    if (node === undefined || isAbsent(node)) return;
    if (node.kind === 'scalar' && isPlaceholder(node.text)) {
      this.note('placeholder', `${quote(node.text)} is a placeholder`);
    } else this.note('invalid', `expected ${what}, but found ${describeNode(node)}`);
  }

  note(kind: Problem['kind'], message: string): undefined {
    this.problems.push({ kind, at: this, message });
  }
}

function stepInto(field: Field, step: Step): Field {
  return field.at(step);
}

export function hasProblem(problems: readonly Problem[], kind: Problem['kind']): boolean {
  return problems.some((problem) => problem.kind === kind);
}
