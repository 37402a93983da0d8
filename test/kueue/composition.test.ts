import { describe, expect, test } from 'vitest';
import { clusterQueue, flavor, job, kueue, localQueue, platform, QUEUE, queued, template } from '../support/build';
import { run } from '../support/run';
import { complete, outcome, validate } from './platform';

const K = 'kueue.x-k8s.io/';

describe('a pod group', () => {
  const pod = (name, total, spec = {}, { labels, annotations } = {}) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      namespace: 'ml',
      labels: { ...queued, [`${K}pod-group-name`]: 'ring', ...labels },
      annotations: { [`${K}pod-group-total-count`]: String(total), ...annotations },
    },
    spec: template(spec).spec,
  });
  const cpu = (amount) => ({ requests: { cpu: amount } });
  const counts = (pods) => validate([...platform(), ...pods]).podSets.map(({ name, count }) => `${name}:${count}`);

  test('is one Workload, with a pod set for each shape', () => {
    const sameAfterDefaults = { requests: {}, limits: { cpu: '1000m' } };
    expect(counts([pod('a', 3, cpu(2)), pod('b', 3), pod('c', 3, sameAfterDefaults)])).toEqual(['a:1', 'b:2']);
  });

  test('that exceeds the quota is one error for all its pods', () => {
    const { workloads, findings } = validate([...platform(), ...['a', 'b', 'c'].map((name) => pod(name, 3, cpu(3)))]);
    expect(workloads.map(({ verdict }) => verdict)).toEqual(['inadmissible', 'inadmissible', 'inadmissible']);
    expect(findings).toMatchObject([{ code: 'exceeds-quota', remedy: expect.stringContaining('2 of the 3 pods') }]);
  });

  const fast = { annotations: { [`${K}pod-group-fast-admission`]: 'true' } };
  test.for([
    ['short of its count', [pod('a', 3), pod('b', 3)], 'unknown admission-unknown'],
    [
      'short, and too large already',
      [pod('a', 3, cpu(5)), pod('b', 3, cpu(5))],
      'inadmissible admission-unknown exceeds-quota',
    ],
    ['with fast admission', [pod('a', 9, {}, fast)], 'inadmissible exceeds-quota'],
    ['with a pod too many', [pod('a', 1, cpu(8)), pod('b', 1, cpu(8))], 'admissible pod-group-mismatch'],
    ['with a failed pod', [{ ...pod('a', 1), status: { phase: 'Failed' } }, pod('b', 1)], 'admissible'],
    ['whose totals differ', [pod('a', 2), pod('b', 3)], 'inadmissible pod-group-mismatch'],
    [
      'whose queues differ',
      [localQueue('other'), pod('a', 2), pod('b', 2, {}, { labels: { [QUEUE]: 'other' } })],
      'inadmissible pod-group-mismatch',
    ],
    [
      'with a placeholder in another pod',
      [pod('a', 2, cpu('${CPU}')), pod('b', 2)],
      'unknown admission-unknown admission-unknown',
    ],
    [
      'of too many shapes',
      Array.from({ length: 19 }, (_, n) => pod(`p${n}`, 19, cpu(`${n + 1}m`))),
      'inadmissible pod-group-mismatch',
    ],
  ] as const)('%s', ([, pods, expected]) => {
    expect(outcome([...platform(), ...pods], complete)).toBe(expected);
  });

  test('is unknown where the order of its shapes decides, unless role-hash sets it', () => {
    const queue = [flavor('a'), flavor('b'), clusterQueue({ a: { cpu: 5 }, b: { cpu: 4 } }), localQueue()];
    const verdictOf = (hashes) => {
      const pods = [2, 4, 3].map((amount, n) =>
        pod(`p${n}`, 3, cpu(amount), hashes && { annotations: { [`${K}role-hash`]: hashes[n] } }),
      );
      const noRetries = {
        apiVersion: `config.${K}v1beta2`,
        kind: 'Configuration',
        integrations: { frameworks: ['pod'] },
        featureGates: { FlavorFungibility: false },
      };
      return validate([noRetries, ...queue, ...pods], complete).verdict;
    };
    expect([undefined, 'abc', 'bac'].map(verdictOf)).toEqual(['unknown', 'admissible', 'inadmissible']);
  });

  test("gets its sole flavor's placement in every pod", () => {
    const { items } = run([...platform(), pod('a', 2), pod('b', 2, cpu(2))], { functions: ['apply-flavors'] });
    expect(items.slice(-2).map(({ spec }) => spec.nodeSelector)).toEqual([{ pool: 'cheap' }, { pool: 'cheap' }]);
  });
});

describe('a job that names a prebuilt Workload', () => {
  const naming = (pod, spec) => job(pod, { labels: { ...queued, [`${K}prebuilt-workload-name`]: 'ready' } }, spec);
  const prebuilt = (pod, podSet, spec) =>
    kueue(
      'Workload',
      'ready',
      { queueName: 'team', podSets: [{ name: 'main', count: 1, template: template(pod), ...podSet }], ...spec },
      { namespace: 'ml' },
    );

  test.for([
    ['that matches it', [prebuilt(), naming()], 'admissible'],
    ['in another queue', [prebuilt({}, {}, { queueName: 'gone' }), naming()], 'inadmissible queue-not-found'],
    [
      'with a selector of its own',
      [prebuilt({ nodeSelector: { pool: 'dear' } }), naming()],
      'inadmissible node-selector-conflict',
    ],
    [
      'with a topology request',
      [prebuilt({}, { topologyRequest: { required: 'rack' } }), naming()],
      'inadmissible no-matching-flavor',
    ],
    ['of another count', [prebuilt(), naming({}, { parallelism: 2 })], 'inadmissible prebuilt-out-of-sync'],
    ['of other requests', [prebuilt(), naming({ requests: { cpu: 2 } })], 'inadmissible prebuilt-out-of-sync'],
    ['that is not active', [prebuilt({}, {}, { active: false }), naming()], 'held workload-held'],
    ['that does not exist', [naming()], 'inadmissible reference-not-found'],
  ] as const)('%s', ([, items, expected]) => {
    expect(outcome([...platform(), ...items], complete)).toBe(expected);
  });

  test('is unknown while that was not supplied, however large it is', () => {
    expect(outcome([...platform(), naming({ requests: { cpu: 99 } })])).toBe('unknown admission-unknown');
  });

  test('gets no placement, which would put it out of sync', () => {
    expect(run([...platform(), prebuilt(), naming()], { resolve: 'first' }).last).toEqual(naming());
  });
});
