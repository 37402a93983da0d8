import { defineFindings } from '../support/finding-type';

/** What reading a field can find. */
export const FIELD_FINDINGS = defineFindings({
  'invalid-field': {
    severity: 'error',
    about: 'A field has the wrong type or is not a valid quantity, or a resource lacks its apiVersion, kind or name.',
    remedy: 'Give the field a value of the type that the message names.',
  },
  'unquoted-value': {
    severity: 'warning',
    about:
      'A label or another string is written so that Kubernetes reads a boolean or a number. kubectl refuses it, though kustomize quotes words such as `yes`. Copies are written in quotes.',
    remedy: 'Put the value in quotes.',
  },
});
