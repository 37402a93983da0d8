import { defineFindings } from '../../support/finding-type';

/** What the API server and Kueue's webhooks refuse, or store otherwise than it is written. */
export const REFUSAL_FINDINGS = defineFindings({
  'invalid-queue': {
    severity: 'error',
    about: "A ClusterQueue, Cohort, LocalQueue or ResourceFlavor breaks a rule of Kueue's schemas or webhooks.",
    remedy: 'Change the field so that it keeps the rule in the message.',
  },
  'workload-refused': {
    severity: 'error',
    about: "Kueue's webhook, the API server or the workload's operator will not have it queued as it is.",
    remedy: 'Change the field that the finding names.',
  },
  'quota-respelled': {
    severity: 'warning',
    about:
      'The server stores this quota in another spelling, so GitOps shows the ClusterQueue as out of sync for ever.',
    remedy: 'Write it as the server does.',
  },
});
