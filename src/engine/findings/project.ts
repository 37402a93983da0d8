import { defineFindings } from '../../support/finding-type';

/** Findings about the apps of a project. */
export const PROJECT_FINDINGS = defineFindings({
  'app-not-checked': {
    severity: 'warning',
    about:
      'An Application comes from another repository, or from a generator that needs a cluster. Its cluster no longer counts as complete.',
    remedy: "Supply its objects as the cluster's context.",
  },
});
