import { type Finding, finding } from '../engine/finding';
import { INPUT_FINDINGS } from '../engine/findings/input';
import type { Input } from '../io/input';
import { type Origin, Resource } from '../resource/resource';
import { InputError } from '../support/input-error';
import { type Document, isListKind, type Located, readDocuments } from '../yaml/document';
import type { Fragment } from '../yaml/fragment';
import { get, isAbsent, type Mapping, type Node, textOf } from '../yaml/node';
import { Source } from '../yaml/source';
import { repeatedKeyFinding, typeFindings } from './input-checks';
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

/** What reading finds in a document, or in a whole input. */
interface Contents {
  readonly resources: Resource[];
  /** Those that some function reads, whatever kinds are declared elsewhere. */
  readonly read: Resource[];
  readonly findings: Finding[];
  /** About the others. These lapse where a WorkloadKind declares the resource's kind. */
  readonly unreadFindings: Finding[];
}

export interface LoadedInput extends Contents {
  readonly input: Input;
  readonly documents: readonly LoadedDocument[];
}

function has(node: Node, key: string): boolean {
  return !isAbsent(get(node, key));
}

/** A kustomization needs neither apiVersion nor kind, and may have only one of them. */
function isForeign(node: Node): boolean {
  const kind = textOf(get(node, 'kind'));
  return (!has(node, 'apiVersion') && (!has(node, 'kind') || kind === 'Kustomization')) || node.kind !== 'mapping';
}

/** Each attempt at a document has its own, since a document may have to be read twice. */
class DocumentReader {
  readonly contents: Contents = { resources: [], read: [], findings: [], unreadFindings: [] };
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
    if (part.is === 'resource' && !isLast(this.contents.read, part.resource)) fragment.release();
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
      if (item.fragment !== fragment && part.is === 'resource' && !isLast(this.contents.read, part.resource)) {
        item.fragment.release();
      }
      return part;
    });
    return { is: 'list', node, parts };
  }

  private single(located: Located, implied: Origin['implied'], mustBeResource: boolean): Part {
    const { fragment } = located;
    const node = located.node();
    const { input, contents } = this;
    if (!mustBeResource && isForeign(node)) return this.foreign(located, node);
    const file = input.form === 'resource-list' ? undefined : input.name;
    const index = this.firstIndex + contents.resources.length;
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
    const read = isRead(resource);
    contents.resources.push(resource);
    if (read) contents.read.push(resource);
    if (file !== undefined && !input.external) contents.findings.push(...kptfileFindings(resource));
    if (resource.isContext) return { is: 'resource', resource };

    for (const key of fragment.repeatedKeysIn(node)) contents.findings.push(repeatedKeyFinding(resource, key));
    for (const each of typeFindings(resource, read)) (read ? contents.findings : contents.unreadFindings).push(each);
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
      this.contents.findings.push(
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

/** The namespace of objects that name none, or a way to take it from the document itself. */
type DefaultNamespace = string | undefined | ((document: Document) => string | undefined);

/** Reads inputs, and numbers their resources in that order. One run has one. */
export class Loader {
  private count = 0;

  load(input: Input, namespace: DefaultNamespace): LoadedInput {
    const parts: Contents[] = [];
    const documents = readDocuments(new Source(input.name, input.text, input.locate), (document): LoadedDocument => {
      const given = typeof namespace === 'function' ? namespace(document) : namespace;
      const reader = new DocumentReader(input, given, this.count);
      const part = reader.document(document);
      parts.push(reader.contents);
      this.count += reader.contents.resources.length;
      return { document, part };
    });
    return {
      input,
      documents,
      resources: parts.flatMap((part) => part.resources),
      read: parts.flatMap((part) => part.read),
      findings: parts.flatMap((part) => part.findings),
      unreadFindings: parts.flatMap((part) => part.unreadFindings),
    };
  }
}
