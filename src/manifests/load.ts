import { FINDING_CODES } from '../../functions';
import { finding, type Finding } from '../engine/finding';
import { problemFindings } from '../engine/findings/common';
import { INPUT_FINDINGS } from '../engine/findings/input';
import type { Input } from '../io/input';
import { Field } from '../resource/field';
import { FIELD_FINDINGS } from '../resource/findings';
import { TYPES } from '../resource/known-types';
import { type Origin, Resource } from '../resource/resource';
import { InputError } from '../support/input-error';
import { type Document, isListKind, type Located, readDocuments } from '../yaml/document';
import type { Fragment } from '../yaml/fragment';
import { get, isAbsent, type Mapping, type Node, textOf } from '../yaml/node';
import { Source } from '../yaml/source';
import { annotationFindings, repeatedKeyFinding, uncheckedKindFindings } from './input-checks';
import { isRead } from './interest';
import { kptfileFindings } from './kptfile';

/** What a document, or an item of a list, turned out to be. */
export type Part =
  | { readonly is: 'resource'; readonly resource: Resource }
  | { readonly is: 'list'; readonly node: Mapping; readonly parts: readonly Part[] }
  | { readonly is: 'empty' | 'foreign' };

export interface LoadedDocument {
  readonly document: Document;
  readonly part: Part;
}

export interface LoadedInput {
  readonly input: Input;
  readonly documents: readonly LoadedDocument[];
}

/** What reading has found so far. */
export interface Stock {
  readonly resources: Resource[];
  /** Those that some function reads. */
  readonly read: Resource[];
  /** Those that are read only for a verdict, or if another object draws them in. */
  readonly dormant: Resource[];
  /** Those with an error that rules out any edit. */
  readonly frozen: Origin[];
  readonly findings: Finding[];
}

export function emptyStock(): Stock {
  return { resources: [], read: [], dormant: [], frozen: [], findings: [] };
}

function has(node: Node, key: string): boolean {
  return !isAbsent(get(node, key));
}

/** A kustomization needs neither apiVersion nor kind, and may have only one of them. */
function isForeign(node: Node): boolean {
  const kind = textOf(get(node, 'kind'));
  return (!has(node, 'apiVersion') && (!has(node, 'kind') || kind === 'Kustomization')) || node.kind !== 'mapping';
}

function identityFindings(resource: Resource, read: boolean): Finding[] {
  const root = Field.of(resource);
  const lacking = (at: Field): Finding =>
    finding(FIELD_FINDINGS['invalid-field'], { at, message: `${at.pathText} is missing, or is not a string` });
  if (resource.apiVersion === '') return [lacking(root.at('apiVersion'))];
  if (resource.kind === '') return [lacking(root.at('kind'))];
  if (!read || resource.is(TYPES.configuration)) return [];
  const metadata = root.at('metadata');
  if (resource.name === '') return [lacking(metadata.at('name'))];
  metadata.at('name').string();
  metadata.at('namespace').string();
  return problemFindings(root.problems);
}

/** Reads one document into a stock of its own, since a document may have to be read twice. */
class DocumentReader {
  readonly stock = emptyStock();
  private readonly input: Input;
  private readonly namespace: string | undefined;
  private readonly firstIndex: number;

  constructor(input: Input, namespace: string | undefined, firstIndex: number) {
    this.input = input;
    this.namespace = namespace;
    this.firstIndex = firstIndex;
  }

  document(document: Document): Part {
    const { root, fragment, items } = document;
    if (root === undefined || isAbsent(root)) return { is: 'empty' };
    if (root.kind === 'mapping' && isListKind(root)) return this.list(root, fragment, items);
    const part = this.single({ fragment, node: () => rootOf(document) }, undefined, false);
    if (part.is === 'resource' && !isLast(this.stock.read, part.resource)) fragment.release();
    return part;
  }

  private list(node: Mapping, fragment: Fragment, items: readonly Located[] | undefined): Part {
    const kind = textOf(get(node, 'kind')) ?? '';
    const list = get(node, 'items');
    const repeated = fragment.tree.repeatedKeys.find(({ second }) => node.marks.includes(second));
    if (repeated !== undefined) {
      throw new InputError(
        `${fragment.place(repeated.second)}: the ${kind} has "${repeated.key}" twice, first at ${fragment.place(repeated.first)}`,
      );
    }
    if (list?.kind !== 'sequence' && (kind === 'ResourceList' || !isAbsent(list))) {
      throw new InputError(`${fragment.place((list ?? node).start)}: "items" of a ${kind} must be a list`);
    }
    const typed = kind !== 'List' && kind !== 'ResourceList';
    const implied = typed
      ? { apiVersion: textOf(get(node, 'apiVersion')) ?? '', kind: kind.slice(0, -'List'.length) }
      : undefined;
    const inner = list?.kind === 'sequence' ? list.items : [];
    const parts = (items ?? inner.map((item) => ({ fragment, node: (): Node => item }))).map((item): Part => {
      const itemNode = item.node();
      if (itemNode.kind !== 'mapping') {
        throw new InputError(`${item.fragment.place(itemNode.start)}: an item of a ${kind} must be an object`);
      }
      const part = isListKind(itemNode)
        ? this.list(itemNode, item.fragment, undefined)
        : this.single(item, implied, kind !== 'ResourceList');
      if (item.fragment !== fragment && part.is === 'resource' && !isLast(this.stock.read, part.resource)) {
        item.fragment.release();
      }
      return part;
    });
    return { is: 'list', node, parts };
  }

  private single(located: Located, implied: Origin['implied'], mustBeResource: boolean): Part {
    const { fragment } = located;
    const node = located.node();
    const { input, stock } = this;
    if (!mustBeResource && isForeign(node)) return this.foreign(located, node);
    const file = input.form === 'resource-list' ? undefined : input.name;
    const index = this.firstIndex + stock.resources.length;
    const origin = {
      fragment,
      node: located.node,
      index,
      file,
      hasLines: input.form !== 'built',
      implied,
      external: input.external,
    };
    const resource = new Resource(origin, this.namespace);
    const interest = isRead(resource);
    const read = interest === true;
    if (interest === 'if-drawn-in') stock.dormant.push(resource);
    stock.resources.push(resource);
    if (read) stock.read.push(resource);
    if (file !== undefined && !input.external) stock.findings.push(...kptfileFindings(resource));
    if (resource.isContext) return { is: 'resource', resource };

    const repeated = fragment.repeatedKeysIn(node);
    const findings = [...repeated.map((key) => repeatedKeyFinding(resource, key)), ...identityFindings(resource, read)];
    if (findings.some(({ severity }) => severity === 'error')) stock.frozen.push(origin);
    const remarks = read ? annotationFindings(resource, FINDING_CODES) : uncheckedKindFindings(resource);
    for (const each of findings.concat(remarks)) stock.findings.push(each);
    return { is: 'resource', resource };
  }

  private foreign({ fragment }: Located, node: Node): Part {
    const { input } = this;
    if (node.kind === 'sequence' && node.items.some((item) => has(item, 'apiVersion') && has(item, 'kind'))) {
      throw new InputError(
        `${fragment.place(node.start)}: this is a bare list of resources. Make it the "items" of a "kind: List"`,
      );
    }
    if (input.form !== 'resource-list' && !input.external) {
      const place = { file: input.name, ...fragment.source.position(fragment.sourceOffset(node.start)) };
      this.stock.findings.push(
        finding(INPUT_FINDINGS['not-a-resource'], {
          place,
          message: 'passed over: it has neither apiVersion nor kind',
        }),
      );
    }
    return { is: 'foreign' };
  }
}

function rootOf({ root, fragment }: Document): Node {
  if (root === undefined) throw new Error(`${fragment.place(0)} held a document before`);
  return root;
}

function isLast(resources: readonly Resource[], resource: Resource): boolean {
  return resources.at(-1) === resource;
}

/** Adds an input's resources to the stock. `namespaceOf` gives the default namespace, perhaps from the document itself. */
export function load(input: Input, stock: Stock, namespaceOf: (document: Document) => string | undefined): LoadedInput {
  const documents = readDocuments(new Source(input.name, input.text), (document): LoadedDocument => {
    const reader = new DocumentReader(input, namespaceOf(document), stock.resources.length);
    const part = reader.document(document);
    for (const resource of reader.stock.resources) stock.resources.push(resource);
    for (const resource of reader.stock.read) stock.read.push(resource);
    for (const resource of reader.stock.dormant) stock.dormant.push(resource);
    for (const origin of reader.stock.frozen) stock.frozen.push(origin);
    for (const each of reader.stock.findings) stock.findings.push(each);
    return { document, part };
  });
  return { input, documents };
}
