import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { check, render } from '../../src/api';
import { podSpecOf, QUEUE } from '../support/build';
import { codesOf, errorsOf, onlyInserts, parseAll, run } from '../support/run';

/** The outcomes that the files in `cases/users` state at their top. */

const folder = new URL('../cases/users/', import.meta.url);
const text = (number) =>
  readFileSync(
    new URL(
      readdirSync(folder).find((name) => name.startsWith(number)),
      folder,
    ),
    'utf8',
  );
const items = (number) => parseAll(text(number));
const named = (list, name) => list.find((item) => item.metadata.name === name);

function checked(source, options = { complete: true }) {
  const result = check(source, options);
  const notable = result.findings.filter(({ severity }) => severity !== 'info');
  return {
    ...result,
    notable,
    verdicts: Object.fromEntries(result.workloads.map(({ name, verdict }) => [name, verdict])),
  };
}

test('01: labels on the pod templates reach the JobSet', () => {
  const { last } = run(items('01'));
  expect(last.metadata.labels).toEqual({ [QUEUE]: 'training', 'example.com/cost-centre': '0420' });
  expect(last.metadata.annotations).toEqual({ 'example.com/owner': 'vision' });
  expect(last.spec).toEqual(items('01').at(-1).spec);
  expect(checked(render(text('01')).output)).toMatchObject({ verdicts: { train: 'admissible' }, findings: [] });
  expect(checked(text('01'))).toMatchObject({
    ok: true,
    findings: [{ code: 'queued-pod-by-pod', message: expect.stringContaining('not queued as a whole') }],
  });
});

test('02: the queue is never guessed', () => {
  const { items: output, findings } = run(items('02'), { functions: ['propagate-pod-metadata'] });
  expect(output[0].metadata.labels).toEqual({ [QUEUE]: 'batch' });
  expect(output.slice(1)).toEqual(items('02').slice(1));
  expect(findings).toMatchObject([
    {
      code: 'template-conflict',
      severity: 'error',
      resource: { name: 'split' },
      message: expect.stringMatching(
        /"urgent" at spec.pytorchReplicaSpecs.Master.*"batch" at spec.pytorchReplicaSpecs.Worker/,
      ),
    },
    { severity: 'warning', resource: { name: 'parent-set' }, message: expect.stringContaining('urgent') },
  ]);
});

test('03: a queue name as an annotation is an error, and is not turned into a label', () => {
  expect(checked(text('03')).findings).toMatchObject([
    {
      severity: 'error',
      resource: { name: 'nightly' },
      path: `metadata.annotations[${QUEUE}]`,
      message: expect.stringMatching(/must be a label.*outside any quota/),
    },
  ]);
  expect(run(items('03')).items).toEqual(items('03'));
});

test('05: a ClusterQueue without a selector takes no namespace', () => {
  expect(checked(text('05'))).toMatchObject({
    verdicts: { blocked: 'inadmissible', 'by-name': 'admissible' },
    findings: [
      {
        resource: { name: 'blocked' },
        message: expect.stringContaining('"closed-05" has no namespaceSelector'),
        remedy: expect.stringContaining('{}'),
      },
    ],
  });
});

test('06: one stale flavor name is one error, with the job that it blocks', () => {
  expect(checked(text('06')).notable).toMatchObject([
    {
      code: 'flavor-not-found',
      resource: { name: 'cq-06' },
      path: 'spec.resourceGroups[0].flavors[1].name',
      message: expect.stringMatching(/"spot-06".*"prod-spot-06".*Job web-06\/report/),
      affects: [{ name: 'report' }],
    },
  ]);
});

test('08: each flavor is compared on its own keys only', () => {
  const { notable, workloads } = checked(text('08'));
  expect(notable).toMatchObject([
    { resource: { name: 'wrong-model' }, message: expect.stringMatching(/"l4-08".*=l4.*h100.*"a100-08".*=a100.*h100/) },
  ]);
  expect(workloads.map(({ podSets }) => podSets[0].candidates['nvidia.com/gpu'])).toEqual([
    [],
    ['l4-08', 'a100-08'],
    ['a100-08'],
  ]);
  expect(named(run(items('08')).items, 'wrong-model')).toEqual(named(items('08'), 'wrong-model'));
});

test('09: a RayJob asks for more than it shows', () => {
  const { notable, verdicts } = checked(text('09'));
  expect(notable.map(({ resource, message }) => `${resource.name}: ${message}`)).toEqual([
    expect.stringMatching(/^multi-host: .*2 replicas × 4 hosts.*16 nvidia.com\/gpu is needed.*at most 8/),
    expect.stringMatching(/^submitter-tips-it: .*4500m cpu is needed.*at most 4/),
    expect.stringMatching(/^keeps-cluster: /),
  ]);
  expect(notable[2].path).toBe('spec.shutdownAfterJobFinishes');
  expect(verdicts.fits).toBe('admissible');
});

test.for([true, false])('11: two flavors that disagree on a label (complete: %s)', (complete) => {
  const { findings, verdicts } = checked(text('11'), { complete });
  expect(findings).toMatchObject([
    {
      code: 'flavors-disagree',
      severity: 'error',
      message: expect.stringMatching(/cpu-11.*=general.*gpu-11.*=accelerated/),
    },
  ]);
  expect(verdicts.mixed).toBe('admissible');
  expect(run(items('11'), { complete }).items).toEqual(items('11'));
});

test('12: a flavor is written only when it is certain', () => {
  const { items: output, findings } = run(items('12'), { functions: ['apply-flavors'] });
  const expected = items('12');
  named(expected, 'only-spot').spec.template.spec.nodeSelector = { 'example.com/capacity': 'spot' };
  expect(output).toEqual(expected);
  expect(findings).toMatchObject([
    { severity: 'info', resource: { name: 'either' }, message: expect.stringContaining('reserved-12, spot-12') },
    { severity: 'warning', code: 'no-requests', resource: { name: 'no-requests' } },
  ]);
});

test('15: a package of jobs alone', () => {
  const { output } = render(text('15'));
  const lifted = `  labels:\n    ${QUEUE}: research\n    example.com/preemptible: "no"\n    example.com/build: "1e3"\n    example.com/since: "2025-01-31"\n`;
  expect(output).toBe(text('15').replace('  generateName: sweep-\n', `$&${lifted}`));
  expect(checked(text('15'), {})).toMatchObject({
    ok: true,
    verdicts: { 'sweep-': 'unknown' },
    findings: [
      {
        severity: 'warning',
        resource: { name: 'sweep-' },
        message: expect.stringMatching(/no queue objects were supplied.*1 workload was not checked/),
      },
    ],
  });
});

test("16: a SnapshotJob's metadata, less what tracks it", () => {
  const { items: output, findings } = run(items('16'), { snapshotKeys: ['*'] });
  expect(output[0].spec.podSnapshotTemplate.metadata).toEqual({
    labels: { 'example.com/model': 'small-v3' },
    annotations: { 'example.com/ticket': 'ML-12' },
  });
  expect(output.slice(1)).toEqual(items('16').slice(1));
  expect(codesOf(findings)).toEqual(['reserved-label']);
});

test('17: two teams in a cohort', () => {
  const { output } = render(text('17'), { complete: true, failOn: 'never' });
  const { verdicts, findings } = checked(output);
  expect(onlyInserts(text('17'), output)).toBe(true);
  expect(verdicts).toEqual({
    train: 'admissible',
    tune: 'admissible',
    rollup: 'admissible',
    'too-big': 'inadmissible',
  });
  expect(errorsOf(findings)).toMatchObject([
    { message: expect.stringMatching(/16 nvidia.com\/gpu is needed, and it gives at most 12/) },
  ]);
  expect(podSpecOf(named(parseAll(output), 'train'), 1)).toMatchObject({
    nodeSelector: {
      'topology.kubernetes.io/zone': 'zone-a',
      'example.com/pool': 'a100',
      'example.com/reserved': 'true',
    },
    tolerations: [{ key: 'example.com/maintenance' }, { key: 'nvidia.com/gpu' }],
  });
});
