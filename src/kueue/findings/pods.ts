import { defineFindings } from '../../support/finding-type';

/** Whether the pods are created, and find nodes. */
export const POD_FINDINGS = defineFindings({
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
});
