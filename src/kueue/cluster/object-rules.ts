import { entryFaults, keyFault, labelValueFault } from '../../k8s/metadata';
import { requirementFault } from '../../k8s/selector';
import type { Taint, Toleration } from '../../k8s/toleration';
import type { Field, FieldError } from '../../resource/field';
import { isPlaceholder } from '../../resource/placeholder';
import { quote } from '../../support/wording';
import { toData } from '../../yaml/data';
import {
  type ClusterQueue,
  type Flavor,
  isV1beta1,
  type LocalQueue,
  type Quota,
  QUOTA_FIELDS,
  type QuotaHolder,
  type ResourceGroup,
} from './objects';

/** What Kueue's CRD schemas and webhooks (`pkg/webhooks`) refuse in its own objects. */

type Rule = readonly [broken: boolean, at: Field, message: string];

const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

function broken(...rules: Rule[]): FieldError[] {
  return rules.filter(([isBroken]) => isBroken).map(([, at, message]) => ({ at, message }));
}

function tooMany(at: Field, count: number, limit: number, what: string): Rule {
  return [count > limit, at, `there are ${count} ${what}, and the limit is ${limit}`];
}

function repeats<T>(values: readonly T[], keyOf: (value: T) => string): T[] {
  const seen = new Set<string>();
  return values.filter((value) => seen.size === seen.add(keyOf(value)).size);
}

function quotaFaults(quota: Quota, holder: QuotaHolder): FieldError[] {
  const { at, nominal, lendingLimit } = quota;
  const isQueue = holder.root.resource.kind === 'ClusterQueue';
  const needs = isQueue ? 'a cohort' : 'a parent';
  const amounts = [nominal, quota.borrowingLimit, lendingLimit];
  const faults = QUOTA_FIELDS.flatMap((key, index) => {
    const field = at.at(key);
    const bare = field.node?.kind === 'scalar' ? toData(field.node) : undefined;
    return broken(
      [(amounts[index] ?? 0n) < 0n, field, `${key} is negative`],
      [index > 0 && field.exists && holder.parent === undefined, field, `${key} needs ${needs}`],
      // A ClusterQueue's webhook rewrites a bare decimal before the schema sees it; a Cohort has no such webhook.
      [!isQueue && typeof bare === 'number' && !Number.isInteger(bare), field, 'a decimal must be quoted here'],
    );
  });
  const lendsTooMuch =
    isQueue && quota.placeholder === undefined && lendingLimit !== undefined && lendingLimit > nominal;
  return [...faults, ...broken([lendsTooMuch, at.at('lendingLimit'), 'lendingLimit is above nominalQuota'])];
}

function groupFaults({ at, covered, flavors }: ResourceGroup, holder: QuotaHolder): FieldError[] {
  const mustList = `must list the coveredResources in their order: ${covered.join(', ')}`;
  return [
    ...broken(
      [covered.length === 0, at, 'a resource group needs coveredResources'],
      [flavors.length === 0, at, 'a resource group needs a flavor'],
      tooMany(at.at('coveredResources'), covered.length, 64, 'resources in this group'),
      tooMany(at.at('flavors'), flavors.length, 64, 'flavors in this group'),
      tooMany(at, covered.length * flavors.length, 512, 'pairs of flavor and resource in this group'),
    ),
    ...flavors.flatMap((flavor) => {
      const listed = flavor.quotas.map((quota) => quota.resource);
      return [
        ...broken(
          [flavor.name === '', flavor.at, 'a flavor needs a name'],
          [listed.join() !== covered.join(), flavor.at, `flavor ${quote(flavor.name)} ${mustList}`],
        ),
        ...flavor.quotas.flatMap((quota) => quotaFaults(quota, holder)),
      ];
    }),
  ];
}

export function quotaHolderFaults(holder: QuotaHolder): FieldError[] {
  const at = holder.root.at('spec', 'resourceGroups');
  const flavors = holder.groups.flatMap((group) => group.flavors);
  const resources = holder.groups.flatMap((group) => group.at.at('coveredResources').items());
  return [
    ...broken(
      tooMany(at, holder.groups.length, 16, 'resource groups'),
      tooMany(at, flavors.length, 256, 'flavors'),
      tooMany(at, resources.length, 256, 'covered resources'),
    ),
    ...holder.groups.flatMap((group) => groupFaults(group, holder)),
    ...repeats(flavors, (flavor) => flavor.name).map(({ at: place, name }) => ({
      at: place,
      message: `flavor ${quote(name)} is listed twice`,
    })),
    ...repeats(resources, (resource) => resource.string() ?? '').map((place) => ({
      at: place,
      message: `resource ${quote(place.string() ?? '')} is covered twice`,
    })),
  ];
}

function otherVersionFaults(spec: Field): FieldError[] {
  if (isV1beta1(spec)) {
    return broken([spec.at('cohortName').exists, spec.at('cohortName'), 'in v1beta1 this field is "cohort"']);
  }
  return broken(
    [spec.at('cohort').exists, spec.at('cohort'), 'in v1beta2 this field is "cohortName"'],
    [spec.at('admissionChecks').exists, spec.at('admissionChecks'), 'v1beta2 has only admissionChecksStrategy'],
  );
}

export function clusterQueueFaults(queue: ClusterQueue): FieldError[] {
  const spec = queue.root.at('spec');
  const preference = spec.at('flavorFungibility', 'preference');
  const triesNext = (spec.at('flavorFungibility', 'whenCanPreempt').name() ?? 'TryNextFlavor') === 'TryNextFlavor';
  const borrowWithin = spec.at('preemption', 'borrowWithinCohort', 'policy');
  const reclaims = (spec.at('preemption', 'reclaimWithinCohort').name() ?? 'Never') !== 'Never';
  const flavors = new Set(queue.groups.flatMap((group) => group.flavors.map((flavor) => flavor.name)));
  spec.at('queueingStrategy').oneOf(['StrictFIFO', 'BestEffortFIFO']);
  return [
    ...otherVersionFaults(spec),
    ...quotaHolderFaults(queue),
    ...broken(
      [
        preference.exists && !(queue.avoidsBorrowing && triesNext),
        preference,
        'preference needs TryNextFlavor in both whenCanBorrow and whenCanPreempt',
      ],
      [
        (borrowWithin.name() ?? 'Never') !== 'Never' && !reclaims,
        borrowWithin,
        'borrowWithinCohort needs a reclaimWithinCohort other than Never',
      ],
    ),
    ...(queue.namespaceSelector ?? []).flatMap((requirement) => {
      const message = requirementFault(requirement);
      return message === undefined ? [] : [{ at: requirement.at, message }];
    }),
    ...queue.checks.flatMap(({ at, onFlavors }) =>
      onFlavors
        .filter((name) => !flavors.has(name))
        .map((name) => ({ at, message: `onFlavors names ${quote(name)}, which is not a flavor of this queue` })),
    ),
  ];
}

function isEffect(effect: string): boolean {
  return EFFECTS.includes(effect) || isPlaceholder(effect);
}

function taintFaults({ at, key, value, effect }: Taint): FieldError[] {
  return broken(
    [keyFault(key) !== undefined, at, `${quote(key)} is not a valid key`],
    [labelValueFault(value) !== undefined, at, `${quote(value)} is not a valid value`],
    [!isEffect(effect), at, `a taint needs one of the effects ${EFFECTS.join(', ')}`],
  );
}

function tolerationFaults({ at, key, value, effect, operator, seconds }: Toleration): FieldError[] {
  if (isPlaceholder(operator)) return [];
  return broken(
    [key !== '' && keyFault(key) !== undefined, at, `${quote(key)} is not a valid key`],
    [key === '' && operator !== 'Exists', at, 'a toleration without a key needs the operator Exists'],
    [!['', 'Equal', 'Exists'].includes(operator), at, 'the operator must be Equal or Exists'],
    [operator === 'Exists' && value !== '', at, 'a toleration with the operator Exists takes no value'],
    [operator !== 'Exists' && labelValueFault(value) !== undefined, at, `${quote(value)} is not a valid value`],
    [effect !== '' && !isEffect(effect), at, `the effect must be one of ${EFFECTS.join(', ')}`],
    [seconds !== undefined && effect !== 'NoExecute', at, 'tolerationSeconds needs the effect NoExecute'],
  );
}

export function flavorFaults({ root, nodeLabels, taints, tolerations, topology }: Flavor): FieldError[] {
  const spec = root.at('spec');
  return [
    ...broken(
      tooMany(spec.at('nodeLabels'), nodeLabels.size, 8, 'node labels'),
      tooMany(spec.at('nodeTaints'), taints.length, 8, 'taints'),
      tooMany(spec.at('tolerations'), tolerations.length, 8, 'tolerations'),
      [topology !== undefined && nodeLabels.size === 0, spec.at('topologyName'), 'topologyName needs a node label'],
    ),
    ...spec
      .at('nodeLabels')
      .entries()
      .flatMap((entry) => entryFaults(entry, 'labels')),
    ...taints.flatMap(taintFaults),
    ...repeats(taints, ({ key, effect }) => `${key}:${effect}`).map(({ at }) => ({
      at,
      message: 'another taint has the same key and effect',
    })),
    ...tolerations.flatMap(tolerationFaults),
  ];
}

export function localQueueFaults({ root }: LocalQueue): FieldError[] {
  const at = root.at('spec', 'clusterQueue');
  return broken([(at.string() ?? '') === '', at, 'a LocalQueue must name its ClusterQueue']);
}
