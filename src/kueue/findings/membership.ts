import { defineFindings } from '../../support/finding-type';

/** Whether a workload is queued as its author meant it to be. */
export const MEMBERSHIP_FINDINGS = defineFindings({
  'queue-name-as-annotation': {
    severity: 'error',
    about: 'The queue name is an annotation. Kueue reads only the label, so the workload looks queued and is not.',
    remedy: 'Move the key from annotations to labels.',
  },
  'queued-pod-by-pod': {
    severity: 'warning',
    about: 'Only pod templates have the queue label, so Kueue admits each pod alone. On a Deployment this is a note.',
    remedy: 'Put the label on the parent; `render` does it for you.',
  },
  'queue-label-ignored': {
    severity: 'warning',
    about: 'A queue label stands where Kueue does not read it, or loses to the LocalQueue named default.',
    remedy: 'Move the label.',
  },
  'not-managed': {
    severity: 'warning',
    about: "A workload has a queue label, but Kueue's Configuration leaves its kind or its namespace alone.",
    remedy: 'Turn the integration on, or use a namespace that Kueue manages.',
  },
  'suspend-set': {
    severity: 'warning',
    about:
      'A queued workload sets the field with which Kueue holds and starts it. Each re-apply then stops a running job, or starts a waiting one outside quota.',
    remedy: "Remove the field: Kueue's webhook sets it.",
  },
  'pod-template-file': {
    severity: 'error',
    about: "A queued Apache SparkApplication takes a role's pod template from a file, which the operator refuses.",
    remedy: "Move the file's content into the role's podTemplateSpec.",
  },
});
