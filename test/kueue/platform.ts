import { checkItems, toYaml } from '../support/run';

/** Kueue's own objects, and short forms of a check, for the tests of the model. */

export const configuration = (fields = {}, version = 'v1beta2') => ({
  apiVersion: `config.kueue.x-k8s.io/${version}`,
  kind: 'Configuration',
  ...fields,
});

export const configMap = (fields, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'kueue-manager-config', namespace: 'kueue-system', ...metadata },
  data: { 'controller_manager_config.yaml': toYaml(configuration(fields)) },
});

export const manager = (image, args = [], labels = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'kueue-controller-manager', namespace: 'kueue-system', labels },
  spec: { template: { spec: { containers: [{ name: 'manager', image, args }] } } },
});

/** The same objects as releases before 0.15 take them. */
export const asV1beta1 = (items) =>
  JSON.parse(
    JSON.stringify(items)
      .replaceAll('kueue.x-k8s.io/v1beta2', 'kueue.x-k8s.io/v1beta1')
      .replaceAll('cohortName', 'cohort'),
  );

export const validate = (items, options) => checkItems(items, { functions: ['validate-admission'], ...options });

/** The last workload's verdict, and the codes of all findings. */
export function outcome(items, options) {
  const { verdict, codes } = validate(items, options);
  return [verdict, ...codes].join(' ').trim();
}

export const complete = { complete: true };
