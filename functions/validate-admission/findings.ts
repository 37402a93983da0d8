import { defineFindings } from '../../src/engine/finding';

export const FINDINGS = defineFindings({
  'exceeds-quota': {
    severity: 'error',
    about: 'A pod set needs more than any flavor that suits it can ever give, with all that the queue may borrow.',
    remedy: "Ask for fewer or smaller pods, raise the flavor's quota, or use another queue.",
  },
  'no-matching-flavor': {
    severity: 'error',
    about: "Every flavor is ruled out by the pods' tolerations, node selector, affinity or topology request.",
    remedy: "Change the pods' placement to suit one of the flavors, or use another queue.",
  },
  'resource-not-covered': {
    severity: 'error',
    about: 'A pod set requests a resource for which its ClusterQueue has no quota.',
    remedy: "Remove the request, or add the resource to the queue's coveredResources.",
  },
  'queue-not-found': {
    severity: 'error',
    about: 'The LocalQueue or ClusterQueue that is named does not exist. Without `complete` this is admission-unknown.',
    remedy: 'Correct the name, or add the queue.',
  },
  'reference-not-found': {
    severity: 'error',
    about:
      "A priority class, AdmissionCheck, Topology, training runtime, Namespace or a real pod's RuntimeClass that is needed does not exist. Without `complete` this is admission-unknown.",
    remedy: 'Correct the name, or add the object.',
  },
  'namespace-not-selected': {
    severity: 'error',
    about:
      "The ClusterQueue's namespaceSelector does not take the workload's namespace. An absent selector takes none.",
    remedy: 'Label the Namespace, or widen the selector.',
  },
  'invalid-queue': {
    severity: 'error',
    about: "A ClusterQueue, Cohort, LocalQueue or ResourceFlavor breaks a rule of Kueue's schemas or webhooks.",
    remedy: 'Correct the field.',
  },
  'queue-inactive': {
    severity: 'error',
    about: "A ClusterQueue's admission checks keep it from admitting anything.",
    remedy: 'Repair or remove the check.',
  },
  'cohort-cycle': {
    severity: 'error',
    about: 'Cohorts are their own ancestors. The queues under them report themselves active, and admit nothing.',
    remedy: 'Remove one parentName.',
  },
  'workload-refused': {
    severity: 'error',
    about: "Kueue's webhook, the API server or the workload's operator will not have it queued as it is.",
    remedy: 'Change the field that the finding names.',
  },
  'requests-exceed-limits': {
    severity: 'error',
    about: "A request is above its limit, perhaps only after a LimitRange's defaults.",
    remedy: 'Set both the request and the limit, the limit no lower.',
  },
  'limit-range-violated': {
    severity: 'error',
    about: "A container or pod is outside the bounds of its namespace's LimitRange.",
    remedy: 'Bring the figure within the bounds, or widen the LimitRange.',
  },
  'template-label-conflict': {
    severity: 'error',
    about: 'A pod template has a label or annotation that Kueue writes itself, with another value.',
    remedy: 'Remove it from the pod template.',
  },
  'queue-name-as-annotation': {
    severity: 'error',
    about: 'The queue name is an annotation. Kueue reads only the label, so the workload looks queued and is not.',
    remedy: 'Move the key from annotations to labels.',
  },
  'admission-unknown': {
    severity: 'warning',
    about: 'The verdict depends on something that is not in sight, or that only the cluster knows.',
    remedy: "Supply the platform's objects with --context. If the input holds them all, set --complete.",
  },
  'renamed-reference': {
    severity: 'warning',
    about: "kustomize's namePrefix or nameSuffix has renamed an object, and does not follow Kueue's references to it.",
    remedy:
      'Keep the queue objects out of the prefixed kustomization, or teach it the references with a nameReference configuration.',
  },
  'queue-stopped': {
    severity: 'warning',
    about: 'A queue has a stopPolicy, so its workloads are held.',
    remedy: 'Set stopPolicy: None when it should admit again.',
  },
  'admission-gated': {
    severity: 'warning',
    about: 'The workload is held until a controller removes its admission-gated-by annotation.',
    remedy: 'Make sure that the controller runs, and that GitOps does not put the annotation back.',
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
  'quota-respelled': {
    severity: 'warning',
    about:
      'The server stores this quota in another spelling, so GitOps shows the ClusterQueue as out of sync for ever.',
    remedy: 'Write it as the server does.',
  },
  'admission-check': {
    severity: 'info',
    about: 'After quota is reserved, an admission check must agree. Its reply cannot be known offline.',
    remedy: 'Nothing needs to change.',
  },
});
