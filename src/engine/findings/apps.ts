import { defineFindings } from '../../support/finding-type';

/** Findings about building one app. */
export const APP_FINDINGS = defineFindings({
  'app-not-built': {
    severity: 'error',
    about:
      'kustomize or Helm could not build an app, or its files could not be read. The other apps are still checked, and its cluster no longer counts as complete.',
    remedy: "Mend what the builder's message names, or take the app out of the project file.",
  },
});
