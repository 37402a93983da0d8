import type { Problem } from '../resource/field';
import { defineFindings, type Finding, finding } from './finding';

/** Findings about the input as a whole, and those that several functions share. */
export const COMMON = defineFindings({
  'invalid-field': {
    severity: 'error',
    about: 'A field has the wrong type or is not a valid quantity, or a resource lacks its apiVersion, kind or name.',
    remedy: 'Correct the field.',
  },
  'unquoted-value': {
    severity: 'warning',
    about:
      'A label or another string is written so that Kubernetes reads a boolean or a number. kubectl refuses it, though kustomize quotes words such as `yes`. Copies are written in quotes.',
    remedy: 'Put the value in quotes.',
  },
  'invalid-metadata': {
    severity: 'error',
    about: "A label or annotation breaks Kubernetes' rules for keys, values or total size.",
    remedy: 'Correct it. A value that cannot be a label can be an annotation.',
  },
  'duplicate-key': {
    severity: 'error',
    about: 'A map has one key twice, so one value is lost. It is a warning if both values are the same.',
    remedy: 'Remove one of the two.',
  },
  'duplicate-resource': {
    severity: 'error',
    about:
      'Two resources have one kind, namespace and name, so one replaces the other. It is a warning if they are the same, or lie in different folders of a kpt package.',
    remedy: 'Remove or rename one of the two.',
  },
  'not-a-resource': {
    severity: 'info',
    about: 'A document has neither apiVersion nor kind, as in a values file. It is passed over.',
    remedy: 'If it is not meant to be applied, list the file in .krmignore.',
  },
  'kind-not-checked': {
    severity: 'info',
    about:
      'A custom resource has a queue label, but is not of a workload kind that this tool knows. It passes through unchecked.',
    remedy:
      'Check the spelling of its apiVersion and kind. If they are right, only the cluster can tell whether it is admitted.',
  },
  'functions-not-run': {
    severity: 'warning',
    about: 'A Kptfile lists other functions, which only kpt runs.',
    remedy: 'Run `kpt fn render` first, if the package needs them.',
  },
  'unknown-annotation': {
    severity: 'warning',
    about: "One of this tool's annotations has a key, or names a function, finding or pod set, that does not exist.",
    remedy: 'Correct the spelling, or remove it.',
  },
  'unreadable-record': {
    severity: 'warning',
    about:
      'The record of earlier writes is damaged or comes from a later version. It is left as it is, and what it records counts as your own.',
    remedy: 'Upgrade krm-propagate, or remove the annotation together with the values that it lists.',
  },
  'kueue-key-overridden': {
    severity: 'warning',
    about: "A workload and its pod template give one of Kueue's keys different values, and only one of them counts.",
    remedy: 'Give both the same value, or remove the one that does not count.',
  },
  'node-selector-conflict': {
    severity: 'error',
    about: "A flavor's node label contradicts the pods' node selector, which is never overwritten.",
    remedy: 'Remove this entry of the selector, or use a flavor that agrees with it.',
  },
  'flavor-not-found': {
    severity: 'error',
    about: 'A pin, an admitted Workload or a ClusterQueue names a ResourceFlavor that is not there.',
    remedy: 'Correct the name, or supply the ResourceFlavor in the input or with --context.',
  },
  'flavors-disagree': {
    severity: 'error',
    about:
      "Two flavors of one pod set give a node label different values, and Kueue keeps either. It is a warning on Apache Spark kinds, whose operator defines the winner, and for a queue's flavors that are not certain to be assigned.",
    remedy: 'Cover these resources in one resource group, or give the two flavors different label keys.',
  },
  'no-requests': {
    severity: 'warning',
    about: 'A queued workload requests nothing that its queue covers. It starts at once, without quota or placement.',
    remedy: 'Give its containers resource requests.',
  },
  'pod-template-file': {
    severity: 'error',
    about: "A queued Apache SparkApplication takes a role's pod template from a file, which the operator refuses.",
    remedy: "Move the file's content into the role's podTemplateSpec.",
  },
});

/** Placeholders are left out: they matter only where they leave a verdict open. */
export function problemFindings(problems: readonly Problem[]): Finding[] {
  return problems
    .filter(({ kind }) => kind !== 'placeholder')
    .map((problem) => finding(COMMON[problem.kind === 'invalid' ? 'invalid-field' : 'unquoted-value'], problem));
}
