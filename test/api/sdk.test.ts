import { readFileSync } from 'node:fs';
import { join } from 'node:path';
// The package's root would replace the global console.
import { Configs } from 'kpt-functions/dist/src/types';
import { describe, expect, test } from 'vitest';
import * as api from '../../src/api';
import { exec, folder, ROOT } from '../support/programs';
import { parse, parseAll, resourceList, run } from '../support/run';

const QUEUE = 'kueue.x-k8s.io/queue-name';
const KPT_FUNCS = {
  propagate: 'Propagate',
  propagatePodMetadata: 'PropagatePodMetadata',
  propagateSnapshotMetadata: 'PropagateSnapshotMetadata',
  applyFlavors: 'ApplyFlavors',
  validateAdmission: 'ValidateAdmission',
};

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const queues = parseAll(read('examples/argocd/platform/queues.yaml'));
const [snapshotJob] = JSON.parse(read('test/cases/systems/21-snapshot-queue-label-stays-put.json')).items;
const train = { ...parse(read('examples/argocd/app/train.yaml')), metadata: { name: 'train', namespace: 'ml' } };

function job(name, cpu, spec = {}) {
  const containers = [{ name: 'main', image: 'busybox', resources: { requests: { cpu } } }];
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, namespace: 'ml', labels: { [QUEUE]: 'training' } },
    spec: { ...spec, template: { spec: { restartPolicy: 'Never', containers } } },
  };
}

const warned = job('warned', '1', { suspend: true });
const refused = job('refused', '100');
const items = [...queues, train, warned, snapshotJob];
const config = (kind, spec) => ({ apiVersion: 'krm-propagate.dev/v1alpha1', kind, metadata: { name: 'config' }, spec });
const sorted = (objects) => new Configs(objects).getAll();

/** The SDK's own `run`, in a process, on the built library. */
function sdkRun(name, input, args = []) {
  const root = folder({
    'input.yaml': input,
    'main.cjs': `require(${JSON.stringify(join(ROOT, 'node_modules/kpt-functions'))}).run(require(${JSON.stringify(ROOT)}).${name});`,
  });
  const result = exec(process.execPath, ['main.cjs', '--input', 'input.yaml', '--output', 'output.yaml', ...args], {
    cwd: root,
  });
  return { ...result, output: () => parse(readFileSync(join(root, 'output.yaml'), 'utf8')) };
}

describe.for(Object.entries(KPT_FUNCS))('%s', ([name, kind]) => {
  const fn = Reflect.get(api, name);
  const functions = kind === 'Propagate' ? undefined : [name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)];

  test('does to Configs what the function does to a ResourceList', async () => {
    const expected = run(items, { functions });
    expect([expected.items, expected.codes], 'the function has something to do').not.toEqual([items, []]);
    const given = structuredClone(items);
    const configs = new Configs(given, config(kind, {}));
    await fn(configs);
    expect(configs.getAll()).toEqual(sorted(expected.items));
    expect(
      configs
        .getResults()
        .map(({ tags }) => tags.code)
        .sort(),
    ).toEqual(expected.codes.toSorted());
    expect(given, "the caller's objects are replaced, not changed").toEqual(items);
  });

  test("works under the SDK's run", () => {
    const { status, stderr, output } = sdkRun(name, resourceList(items));
    expect({ status, stderr }).toMatchObject({ status: 0 });
    expect(output().items).toEqual(sorted(run(items, { functions }).items));
  });

  test('has a usage text', () => {
    expect(fn.usage).toMatch(/^[A-Z].+\.$/s);
  });
});

test.for([
  { failOn: 'error', workloads: [warned], status: 0, levels: ['warn'] },
  { failOn: 'error', workloads: [refused, warned], status: 1, levels: ['error', 'warn'] },
  { failOn: 'warning', workloads: [warned], status: 1, levels: ['error'] },
  { failOn: 'warning', workloads: [refused, warned], status: 1, levels: ['error', 'warn'] },
  { failOn: 'warning', workloads: [job('fine', '1')], status: 0, levels: [] },
  { failOn: 'never', workloads: [refused, warned], status: 0, levels: ['warn', 'warn'] },
])('failOn $failOn exits with $status for $levels', ({ failOn, workloads, status, levels }) => {
  const result = sdkRun('validateAdmission', resourceList([...queues, ...workloads], { failOn }));
  expect(result).toMatchObject({ status });
  expect((result.output().results ?? []).map(({ severity }) => severity)).toEqual(levels);
});

test('a result names its resource, field and file, and keeps its own severity', async () => {
  const annotations = { 'internal.config.kubernetes.io/path': 'jobs.yaml', 'internal.config.kubernetes.io/index': '0' };
  const inFile = { ...warned, metadata: { ...warned.metadata, annotations } };
  const earlier = { severity: 'info', message: 'from an earlier function' };
  const configs = new Configs([...queues, inFile], config('Propagate', { failOn: 'warning' }), [earlier]);
  await api.validateAdmission(configs);
  expect(configs.getResults()).toStrictEqual([
    earlier,
    {
      severity: 'error',
      message: expect.any(String),
      resourceRef: { apiVersion: 'batch/v1', kind: 'Job', namespace: 'ml', name: 'warned' },
      field: { path: 'spec.suspend' },
      file: { path: 'jobs.yaml', index: 0 },
      tags: { code: 'suspend-set', remedy: expect.any(String), severity: 'warning' },
    },
  ]);
});

test("options may come from the SDK's literals", () => {
  expect(sdkRun('propagate', resourceList([...queues, refused]), ['-d', 'failOn=never']).status).toBe(0);
});

test('a preview is inserted once', async () => {
  const configs = new Configs([snapshotJob], config('Propagate', { previewSnapshots: true }));
  await api.propagateSnapshotMetadata(configs);
  const once = structuredClone(configs.getAll());
  await api.propagateSnapshotMetadata(configs);
  expect(once.map(({ kind }) => kind)).toEqual(['PodSnapshot', 'SnapshotJob']);
  expect(configs.getAll()).toEqual(once);
});

test.for([config('Propagate', { failon: 'never' }), config('ValidateAdmission', {})])(
  'a wrong config rejects: $kind $spec',
  async (wrong) => {
    const configs = new Configs(items, wrong);
    await expect(api.applyFlavors(configs)).rejects.toBeInstanceOf(api.InputError);
    expect(configs.getAll()).toEqual(sorted(items));
  },
);

test("the SDK's bookkeeping does not stay behind in aliased annotations", () => {
  const text = resourceList([...queues, job('shared', '1')])
    .replace('      name: shared\n', '      name: shared\n      annotations: &notes {owner: vision}\n')
    .replace('      template:\n', '      template:\n        metadata: {annotations: *notes}\n');
  const { spec } = sdkRun('propagate', text)
    .output()
    .items.find(({ kind }) => kind === 'Job');
  expect(spec.template.spec.nodeSelector).toEqual({ 'kubernetes.io/os': 'linux' });
  expect(spec.template.metadata.annotations).toEqual({ owner: 'vision' });
});

test("the SDK's bookkeeping is not propagated", () => {
  const spec = { snapshotKeys: ['*'] };
  expect(sdkRun('propagate', resourceList([snapshotJob], spec)).output().items).toEqual(run([snapshotJob], spec).items);
});
