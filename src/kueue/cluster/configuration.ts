import { readLabelSelector, type Requirement } from '../../k8s/selector';
import type { KindTable, Supplied } from '../../kinds/table';
import { Field, isUnquoted } from '../../resource/field';
import { TYPES } from '../../resource/known-types';
import type { Amounts } from '../../resource/quantity';
import { groupOf, type Resource, type ResourceType } from '../../resource/resource';
import { InputError } from '../../support/input-error';
import { readNode } from '../../yaml/document';
import { get, type Node, sameData, textOf } from '../../yaml/node';
import { doubt, type Issue } from '../issue';

export interface Transformation {
  readonly replaces: boolean;
  readonly multiplyBy: string | undefined;
  readonly outputs: Amounts;
}

export interface Configuration {
  /** Undefined: every integration is on. */
  readonly integrations: ReadonlySet<string> | undefined;
  readonly managesUnlabelled: boolean;
  /** Undefined: all namespaces but `exemptNamespaces`. */
  readonly namespaceSelector: readonly Requirement[] | undefined;
  readonly exemptNamespaces: readonly string[];
  readonly excludedPrefixes: readonly string[];
  readonly transformations: ReadonlyMap<string, Transformation>;
  readonly ignoresUncovered: boolean;
  readonly disabledGates: ReadonlySet<string>;
  /** Why the configuration in sight cannot be relied on. */
  readonly doubts: readonly Issue[];
}

const DEFAULTS: Configuration = {
  integrations: undefined,
  managesUnlabelled: false,
  namespaceSelector: undefined,
  exemptNamespaces: ['kube-system', 'kueue-system'],
  excludedPrefixes: [],
  transformations: new Map(),
  ignoresUncovered: false,
  disabledGates: new Set(),
  doubts: [],
};

function mentionsConfiguration(node: Node | undefined): boolean {
  return textOf(node)?.includes(`${TYPES.configuration.group}/`) === true;
}

export function holdsConfiguration(configMap: Resource): boolean {
  const data = get(configMap.root, 'data');
  return data?.kind === 'mapping' && data.values.some(mentionsConfiguration);
}

function isType(node: Node | undefined, { group, kind }: ResourceType): node is Node {
  return groupOf(textOf(get(node, 'apiVersion')) ?? '') === group && textOf(get(node, 'kind')) === kind;
}

interface Found {
  readonly at: Field;
  /** Undefined if it does not parse. */
  readonly node: Node | undefined;
}

function embedded(at: Field): Found[] {
  if (!mentionsConfiguration(at.node)) return [];
  const text = textOf(at.node) ?? '';
  try {
    const node = readNode(at.key, text);
    return isType(node, TYPES.configuration) ? [{ at, node }] : [];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return /^kind: *Configuration\s*$/m.test(text) ? [{ at, node: undefined }] : [];
  }
}

function readIntegrations(at: Field, kinds: KindTable): Set<string> | undefined {
  if (!at.at('frameworks').exists) return undefined;
  const names = new Set(at.at('frameworks').names());
  const external = at.at('externalFrameworks').names();
  for (const { integration, kind, group, servesPods } of kinds.values()) {
    if (integration === undefined) continue;
    if (external.some((name) => name.startsWith(`${kind}.`) && name.endsWith(`.${group}`))) names.add(integration);
    if (servesPods === true && names.has(integration)) names.add('pod');
  }
  return names;
}

function readTransformation(at: Field): [string, Transformation] {
  const outputs = new Map(
    at
      .at('outputs')
      .entries()
      .map((entry) => [entry.key, entry.quantity() ?? 0n]),
  );
  const replaces = at.at('strategy').oneOf(['Retain', 'Replace']) === 'Replace';
  return [at.at('input').name() ?? '', { replaces, multiplyBy: at.at('multiplyBy').name(), outputs }];
}

function read(root: Field, kinds: KindTable): Configuration {
  const selector = root.at('managedJobsNamespaceSelector');
  const resources = root.at('resources');
  const gates = root.at('featureGates').entries();
  return {
    integrations: readIntegrations(root.at('integrations'), kinds),
    managesUnlabelled: root.at('manageJobsWithoutQueueName').boolean() === true,
    namespaceSelector: selector.exists ? readLabelSelector(selector) : undefined,
    exemptNamespaces: ['kube-system', root.at('namespace').name() ?? 'kueue-system'],
    excludedPrefixes: resources.at('excludeResourcePrefixes').names(),
    transformations: new Map(resources.at('transformations').items().map(readTransformation)),
    ignoresUncovered: resources.at('quotaCheckStrategy').name() === 'IgnoreUndeclared',
    disabledGates: new Set(gates.filter((gate) => gate.boolean() === false).map((gate) => gate.key)),
    doubts: [],
  };
}

function unusable(at: Field, why: string): Configuration {
  return {
    ...DEFAULTS,
    doubts: [doubt(at, `Kueue's Configuration ${why}`, 'Supply one valid Configuration, or none.')],
  };
}

/** Kueue's Configuration, bare or inside its ConfigMap. One that is being applied wins over one in the context. */
export function findConfiguration({ inventory, kinds }: Supplied): Configuration {
  const all = [
    ...inventory.every(TYPES.configuration).map((resource): Found => ({ at: Field.of(resource), node: resource.root })),
    ...inventory
      .every(TYPES.configMap)
      .flatMap((resource) => Field.of(resource).at('data').entries().flatMap(embedded)),
  ];
  const applied = all.filter(({ at }) => !at.resource.origin.external);
  const [found, ...others] = applied.length > 0 ? applied : all;
  if (found === undefined) return DEFAULTS;
  if (others.some((other) => !sameData(other.node, found.node))) {
    return unusable(found.at, 'is given twice, differently');
  }
  if (found.node === undefined) return unusable(found.at, 'is not valid YAML');
  const { value, errors } = Field.of(found.at.resource.with(found.node)).read((root) => read(root, kinds));
  const error = errors.find((each) => !isUnquoted(each));
  return error === undefined ? value : unusable(found.at, `cannot be read at ${error.at.pathText}: ${error.message}`);
}
