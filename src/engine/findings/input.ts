import { defineFindings } from '../../support/finding-type';

/** Findings about the input as a whole. */
export const INPUT_FINDINGS = defineFindings({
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
});
