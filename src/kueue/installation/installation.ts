import type { Supplied } from '../../kinds/table';
import { Field, type FieldError, isPlaceholderError, isUnquoted } from '../../resource/field';
import { isPlaceholder } from '../../resource/placeholder';
import { sameData } from '../../yaml/node';
import { causeAt, doubt, type Issue } from '../issue';
import type { KueueRelease } from '../release';
import {
  assumedConfiguration,
  type Configuration,
  readConfiguration,
  type Setting,
  STOCK_NAMESPACE,
} from './configuration';
import { unknownFields } from './fields';
import { gateErrors, STAGE_GATES } from './gate-rules';
import { findCharts, findManagers, type GateSetting, preferApplied } from './manager';
import { OPENSHIFT_NAMESPACE, openShiftGates, readOpenShift } from './openshift';
import { chartGates, findSources, type Source } from './sources';
import { configurationErrors, unknownIntegrations } from './validation';
import { findVersion, type KueueVersion } from './version';

/** The Kueue that the user runs. */
export interface Installation {
  readonly version: KueueVersion;
  /** With the user's feature gates. */
  readonly release: KueueRelease;
  readonly configuration: Configuration;
  /** Why Kueue would not start, or may differ from the model. They bear on every workload that it manages. */
  readonly issues: readonly Issue[];
}

/** The source to go by, and its root unless it is unusable. */
interface Chosen {
  readonly source: Source;
  readonly root: Field | undefined;
  readonly fault: string | undefined;
}

function choose(sources: readonly Source[]): Chosen | undefined {
  const [source, ...others] = preferApplied(sources);
  if (source === undefined) return undefined;
  const isDirect = ({ form }: Source): boolean => form === 'object' || form === 'ConfigMap';
  const rivals = others.filter((other) => other.form === source.form || isDirect(other));
  if (rivals.some((other) => !sameData(other.node, source.node))) {
    return { source, root: undefined, fault: 'is given twice, differently' };
  }
  if (source.node === undefined) return { source, root: undefined, fault: 'is not valid YAML' };
  return { source, root: Field.of(source.at.resource.with(source.node)), fault: undefined };
}

function fileGates(root: Field | undefined): GateSetting[] {
  return (root?.at('featureGates').entries() ?? []).map((at) => ({ name: at.key, value: at.boolean(), at }));
}

function gateValues(settings: readonly GateSetting[]): Map<string, boolean> {
  return new Map(settings.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]])));
}

function unusable(setting: Setting, { at }: Source, why: string): Configuration {
  const doubts = [doubt(at, `Kueue's Configuration ${why}`, 'Supply one valid Configuration, or none.')];
  return { ...assumedConfiguration(setting), doubts };
}

function startUpIssue({ at, message, remedy }: FieldError, source: Source | undefined, version: KueueVersion): Issue {
  // The fields of a Configuration that lies in a string have no place of their own in the file.
  const isInString = source?.at.parent !== undefined && at.resource.root === source.node;
  const place = isInString ? source.at : at;
  const isAssumed = version.source === undefined;
  // A Configuration that is in the context already is likely one that another release runs well.
  const isSure = !isAssumed || !place.resource.origin.external;
  return {
    code: 'invalid-configuration',
    effect: isSure ? 'doubts' : 'remarks',
    severity: isSure ? undefined : 'warning',
    at: place,
    message: `Kueue does not start with this: ${isInString ? `${at.pathText}: ` : ''}${message}`,
    details: isAssumed ? [`Kueue ${version.release.version} is assumed: set kueueVersion if it is another`] : undefined,
    remedy,
    cause: `${causeAt(at)} ${message}`,
  };
}

function flagErrors(flags: readonly GateSetting[], root: Field | undefined): FieldError[] {
  const errors: FieldError[] = flags
    .filter(({ value, at }) => value === undefined && !isPlaceholder(at.string() ?? ''))
    .map(({ name, at }) => ({ at, message: `the feature gate ${name} has no value`, remedy: `Write ${name}=true.` }));
  const at = root?.at('featureGates');
  if (flags.length === 0 || at?.exists !== true) return errors;
  const message = "feature gates are also set by the manager's --feature-gates";
  return [...errors, { at, message, remedy: 'Set them all in one of the two places.' }];
}

function gateDoubts(settings: readonly GateSetting[]): Issue[] {
  return settings
    .filter(
      ({ name, value, at }) => STAGE_GATES.includes(name) || (value === undefined && isPlaceholder(at.string() ?? '')),
    )
    .map(({ name, at }) =>
      doubt(at, `the effect of Kueue's feature gate ${name} is not known`, 'Set each gate by name to true or false.'),
    );
}

/** What keeps Kueue from starting. A release that is not modelled may have names that we lack. */
function startUpErrors(
  { source, root }: Chosen,
  configuration: Configuration,
  setting: Setting,
  { isModelled }: KueueVersion,
): FieldError[] {
  if (root === undefined || source.form === 'OpenShift') return [];
  const { release } = setting;
  const at = root.at('apiVersion');
  const served = release.servedVersions('Configuration').map((each) => `config.kueue.x-k8s.io/${each}`);
  if (isModelled && !served.includes(at.string() ?? '')) {
    return [{ at, message: `Kueue ${release.version} cannot read ${at.string()}`, remedy: `Use ${served.at(-1)}.` }];
  }
  const { value, errors } = root.read(() => [
    ...(isModelled ? unknownFields(root, release, source.form === 'object') : []),
    ...(isModelled ? unknownIntegrations(root, release) : []),
    ...configurationErrors(root, configuration, setting),
  ]);
  const invalid = errors.filter((error) => !isPlaceholderError(error) && !isUnquoted(error));
  return [...value, ...invalid.map((error) => ({ ...error, remedy: 'Give it such a value.' }))];
}

function read(chosen: Chosen | undefined, setting: Setting): { configuration: Configuration; invalid: FieldError[] } {
  if (chosen === undefined) return { configuration: assumedConfiguration(setting), invalid: [] };
  const { source, root, fault = '' } = chosen;
  if (root === undefined) return { configuration: unusable(setting, source, fault), invalid: [] };
  const { value, errors } = root.read(() => {
    if (source.form === 'OpenShift') return readOpenShift(root, setting);
    fileGates(root);
    return readConfiguration(root, setting);
  });
  const unread = errors.filter((error) => !isUnquoted(error));
  const [first] = unread;
  if (first === undefined) return { configuration: value, invalid: [] };
  return {
    configuration: unusable(setting, source, `cannot be read at ${first.at.pathText}: ${first.message}`),
    invalid: unread
      .filter((error) => !isPlaceholderError(error))
      .map((error) => ({ ...error, remedy: 'Give it such a value.' })),
  };
}

/** `option` is `kueueVersion`. */
export function findInstallation({ inventory, kinds }: Supplied, option: string | undefined): Installation {
  const managers = findManagers(inventory);
  const charts = findCharts(inventory);
  const sources = findSources(inventory, charts);
  const configMaps = sources.filter(({ form }) => form === 'ConfigMap').map(({ at }) => at);
  const version = findVersion(option, inventory, managers, charts, configMaps);
  const chosen = choose(sources);
  const { source, root } = chosen ?? {};
  const isOpenShift = source?.form === 'OpenShift';

  const [manager] = preferApplied(managers);
  const flags = manager?.gates ?? preferApplied(charts).slice(0, 1).flatMap(chartGates);
  const file = isOpenShift ? undefined : root;
  const gates = flags.length > 0 ? flags : fileGates(file);
  const byOperator = isOpenShift && root !== undefined ? openShiftGates(root, version.release) : [];
  const release = version.release.withGates(new Map([...byOperator, ...gateValues(gates)]));

  const home = (source?.form === 'ConfigMap' ? source : manager)?.at.resource;
  const setting: Setting = {
    release,
    kinds,
    namespace: home?.namespace ?? (isOpenShift ? OPENSHIFT_NAMESPACE : STOCK_NAMESPACE),
    byChart:
      source?.form === 'chart' ||
      (home !== undefined && Field.of(home).at('metadata', 'labels', 'helm.sh/chart').exists),
  };
  const { configuration, invalid } = read(chosen, setting);
  const errors = [
    ...invalid,
    ...(chosen === undefined || configuration.doubts.length > 0
      ? []
      : startUpErrors(chosen, configuration, setting, version)),
    ...flagErrors(flags, file),
    ...(version.isModelled ? gateErrors(gates, release) : []),
  ];
  const issues = [...errors.map((error) => startUpIssue(error, source, version)), ...gateDoubts(gates)];
  return { version, release, configuration, issues };
}
