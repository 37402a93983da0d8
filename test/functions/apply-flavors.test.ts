import { expect, test } from 'vitest';
import {
  admittedWorkload,
  clusterQueue,
  flavor,
  job,
  jobSet,
  localConfig,
  localQueue,
  platform,
  podSpecOf,
  queued,
  resource,
  SPOT,
  template,
} from '../support/build';
import { run } from '../support/run';

const apply = (items, options) => run(items, { functions: ['apply-flavors'], ...options });
const pin = (flavors) => ({ labels: queued, annotations: { 'krm-propagate.dev/flavors': flavors } });
const placement = ({ last }) => [last.spec.template.spec.nodeSelector, last.spec.template.spec.tolerations];
const twoFlavors = (first, second, quotas = [8, 8]) => [
  first,
  second,
  clusterQueue({ a: { cpu: quotas[0] }, b: { cpu: quotas[1] } }),
  localQueue(),
];
const [a, b] = [flavor('a', { pool: 'a' }), flavor('b', { pool: 'b' }, { tolerations: [SPOT] })];

test.for([
  { resolve: 'certain', selector: undefined, codes: ['flavor-not-certain'] },
  { resolve: 'first', selector: { pool: 'a' }, codes: [] },
  { resolve: 'none', selector: undefined, codes: [] },
])('with two flavors possible, resolve: $resolve', ({ resolve, selector, codes }) => {
  const result = apply([...twoFlavors(a, b), job()], { resolve });
  expect([placement(result)[0], result.codes]).toEqual([selector, codes]);
});

test('a flavor that fits only the minimum count is still possible', () => {
  const partial = job(
    {},
    { labels: queued, annotations: { 'kueue.x-k8s.io/job-min-parallelism': '2' } },
    { parallelism: 6 },
  );
  expect(placement(apply([...twoFlavors(a, b, [2, 8]), partial]))[0]).toBeUndefined();
  expect(placement(apply([...twoFlavors(a, b, [1, 8]), partial]))[0]).toEqual({ pool: 'b' });
});

test('a flavor that an unseen cohort member could lend is still possible', () => {
  const items = [a, b, clusterQueue({ a: { cpu: 0 }, b: { cpu: 8 } }, { cohortName: 'org' }), localQueue(), job()];
  expect(placement(apply(items))[0]).toBeUndefined();
  expect(placement(apply(items, { complete: true }))[0]).toEqual({ pool: 'b' });
  expect(apply(items, { resolve: 'first' }).findings).toMatchObject([
    { message: expect.stringContaining('by the objects supplied') },
  ]);
});

test('a toleration that would unlock another flavor is not written', () => {
  const items = [
    ...twoFlavors(flavor('a', { zone: 'x' }, { nodeTaints: [{ key: 'spot', effect: 'NoSchedule' }] }), b),
    job(),
  ];
  expect(apply(items)).toMatchObject({ items, codes: ['flavor-not-certain'] });
  expect(placement(apply(items, { resolve: 'first' }))).toEqual([{ pool: 'b' }, undefined]);
});

test("a label that would shut out another group's flavor is not written", () => {
  const gpus = [flavor('g1', { pool: 'a' }), flavor('g2', { pool: 'other' })];
  const queue = clusterQueue([{ a: { cpu: 8 } }, { g1: { 'x.io/gpu': 8 }, g2: { 'x.io/gpu': 8 } }]);
  expect(placement(apply([a, ...gpus, queue, localQueue(), job({ limits: { 'x.io/gpu': 1 } })]))[0]).toBeUndefined();
});

test('a Workload wins over a pin, and a pin over the queue', () => {
  const pinned = job({}, pin('a'));
  expect(placement(apply([a, ...platform(), pinned]))[0]).toEqual({ pool: 'a' });
  expect(placement(apply([a, b, ...platform(), admittedWorkload(pinned, { main: { cpu: 'b' } }), pinned]))[0]).toEqual({
    pool: 'b',
  });
});

test.for([
  { name: 'another uid', change: (workload) => (workload.metadata.ownerReferences[0].uid = 'other') },
  { name: 'another group', change: (workload) => (workload.metadata.ownerReferences[0].apiVersion = 'example.com/v1') },
  { name: 'another namespace', change: (workload) => (workload.metadata.namespace = 'other') },
  { name: 'no admission', change: (workload) => delete workload.status.admission },
  {
    name: 'its checks outstanding',
    change: (workload) => (workload.status.conditions = [{ type: 'Admitted', status: 'False' }]),
  },
])('a Workload with $name is not used', ({ change }) => {
  const owner = job({}, { uid: 'u1' });
  const workload = admittedWorkload(owner, { main: { cpu: 'a' } });
  expect(placement(apply([a, workload, owner]))[0]).toEqual({ pool: 'a' });
  change(workload);
  expect(placement(apply([a, workload, owner]))[0]).toBeUndefined();
});

test("one pod set's pin wins, and a misspelt one is reported", () => {
  const annotations = {
    'krm-propagate.dev/flavors': 'a',
    'flavors.krm-propagate.dev/workers': 'b',
    'flavors.krm-propagate.dev/leeder': 'b',
  };
  const { last, findings } = apply([a, b, jobSet({ leader: {}, workers: {} }, { annotations })]);
  expect([podSpecOf(last, 0).nodeSelector, podSpecOf(last, 1).nodeSelector]).toEqual([{ pool: 'a' }, { pool: 'b' }]);
  expect(findings).toMatchObject([{ code: 'unknown-annotation', message: expect.stringContaining('"leader"?') }]);
});

test('a pin that leaves Kueue a choice is a warning', () => {
  expect(apply([...twoFlavors(a, b), job({}, pin('b'))]).codes).toEqual([]);
  expect(apply([...twoFlavors(flavor('a'), b), job({}, pin('b'))]).codes).toEqual(['pin-not-binding']);
});

test.for([
  { name: 'a missing flavor', pinned: 'a,gone', pod: {}, code: 'flavor-not-found' },
  { name: 'flavors that disagree', pinned: 'a,b', pod: {}, code: 'flavors-disagree' },
  {
    name: 'a contradicting selector',
    pinned: 'b',
    pod: { nodeSelector: { pool: 'mine' } },
    code: 'node-selector-conflict',
  },
])('$name stops every edit, whatever is reported', ({ pinned, pod, code }) => {
  const items = [localConfig(a), localConfig(b), job(pod, pin(pinned))];
  expect(apply(items)).toMatchObject({ codes: [code], failed: true });
  expect(apply(items, { severity: { [code]: 'off' } })).toMatchObject({ codes: [], failed: false });
  expect(apply(items, { severity: { [code]: 'off' } }).items).toEqual(items);
});

test('equal tolerations are not repeated, and a broader one does not absorb a narrower', () => {
  const own = [{ key: 'k', value: 'v', effect: 'NoExecute', tolerationSeconds: 5 }, { operator: 'Exists' }];
  const tolerant = flavor('a', undefined, {
    tolerations: [{ key: 'k', operator: 'Equal', value: 'v', effect: 'NoExecute' }, SPOT, SPOT],
  });
  expect(placement(apply([tolerant, job({ tolerations: own }, pin('a'))]))).toEqual([undefined, [...own, SPOT]]);
});

test('a placeholder is never copied into a selector', () => {
  const result = apply([flavor('a', { pool: '${pool}', zone: 'z' }), job({}, pin('a'))]);
  expect([placement(result)[0], result.codes]).toEqual([{ zone: 'z' }, ['placement-skipped']]);
});

test('a placeholder for a whole selector is left as it is', () => {
  const items = [a, job({ nodeSelector: '${selector}' }, pin('a'))];
  expect(apply(items).items).toEqual(items);
});

test("a RayJob's default submitter is skipped with a note", () => {
  const rayJob = resource(
    'ray.io/v1',
    'RayJob',
    { shutdownAfterJobFinishes: true, rayClusterSpec: { headGroupSpec: { template: template() } } },
    { labels: queued },
  );
  const { last, codes } = apply([...platform(), rayJob]);
  expect([
    last.spec.rayClusterSpec.headGroupSpec.template.spec.nodeSelector,
    last.spec.submitterPodTemplate,
    codes,
  ]).toEqual([{ pool: 'cheap' }, undefined, ['placement-skipped']]);
});

test("a template value that sparkConf's selector hides is left as it is", () => {
  const driverSpec = { podTemplateSpec: { spec: { nodeSelector: { pool: 'hidden' } } } };
  const application = resource(
    'spark.apache.org/v1',
    'SparkApplication',
    { sparkConf: { 'spark.kubernetes.node.selector.pool': 'a' }, driverSpec },
    pin('a'),
  );
  expect(apply([a, application])).toMatchObject({ last: { spec: { driverSpec } }, failed: false });
});

test('in a queue, a podTemplateFile is one error, although two functions find it', () => {
  const sparkConf = { 'spark.kubernetes.driver.podTemplateFile': 'pod.yaml' };
  expect(run([a, resource('spark.apache.org/v1', 'SparkApplication', { sparkConf }, pin('a'))]).codes).toEqual([
    'pod-template-file',
  ]);
});

test('outside a queue, a podTemplateFile is kept with a note', () => {
  const sparkConf = { 'spark.kubernetes.executor.podTemplateFile': 'pod.yaml' };
  const { last, codes } = apply([
    a,
    resource('spark.apache.org/v1', 'SparkApplication', { sparkConf }, { annotations: pin('a').annotations }),
  ]);
  expect([Object.keys(last.spec), codes]).toEqual([['sparkConf', 'driverSpec'], ['placement-skipped']]);
});

test("Kubeflow's Spark operator takes no role selector beside the application's, so that one grows", () => {
  const application = (annotations) =>
    resource(
      'sparkoperator.k8s.io/v1beta2',
      'SparkApplication',
      { nodeSelector: { zone: 'z' }, driver: {}, executor: {} },
      { annotations },
    );
  expect(apply([a, application(pin('a').annotations)]).last.spec).toEqual({
    nodeSelector: { zone: 'z', pool: 'a' },
    driver: {},
    executor: {},
  });
  const onlyDriver = application({ 'flavors.krm-propagate.dev/driver': 'a' });
  expect(apply([a, onlyDriver])).toMatchObject({ last: onlyDriver, codes: ['placement-skipped'] });
});
