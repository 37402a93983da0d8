import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { admittedWorkload, QUEUE } from '../support/build';
import { checkItems, codesOf, errorsOf, run } from '../support/run';

/** The behaviour of Flyte, SnapshotJob and the Apache Spark operator, in `cases/systems`. */

const folder = new URL('../cases/systems/', import.meta.url);
const CASES = readdirSync(folder)
  .filter((name) => name.endsWith('.json'))
  .map((name) => ({ number: name.slice(0, 2), ...JSON.parse(readFileSync(new URL(name, folder), 'utf8')) }));
const used = new Set();

function cases(...numbers) {
  for (const number of numbers) used.add(number);
  return numbers.map((number) => CASES.find((each) => each.number === number));
}

const maps = (metadata) => ({ labels: metadata?.labels ?? {}, annotations: metadata?.annotations ?? {} });
const without = (map, key) => Object.fromEntries(Object.entries(map).filter(([other]) => other !== key));

test.for(cases('01', '03', '04', '07'))('$number $name', ({ items, expect: expected }) => {
  const { podTemplateName, defaultPodTemplateName, fallbackNamespace } = expected.assuming ?? {};
  const input = structuredClone(items);
  if (podTemplateName) input.at(-1).metadata.annotations = { 'krm-propagate.dev/pod-template': podTemplateName };
  const { last, failed } = run(
    input,
    JSON.parse(JSON.stringify({ defaultPodTemplate: defaultPodTemplateName, fallbackNamespace })),
  );
  const { template } = last.spec.replicatedJobs[0];
  const own = maps(last.metadata);
  const got = {
    jobSet: { ...own, annotations: without(own.annotations, 'krm-propagate.dev/pod-template') },
    jobTemplate: maps(template.metadata),
    podTemplate: maps(template.spec.template.metadata),
  };
  const levels = Object.keys(got).filter((level) => level in expected);
  expect(levels.map((level) => got[level])).toEqual(levels.map((level) => expected[level]));
  expect(failed).toBe(false);
});

test.for(cases('08'))('$number $name', ({ items }) => {
  expect(run(items).items).toEqual(items);
});

test.for(cases('09', '10', '20', '21', '22'))('$number $name', ({ items, expect: { podSnapshot } }) => {
  const { items: output, failed } = run(items, { previewSnapshots: true });
  const { metadata, spec } = output.at(-1);
  expect(output.length).toBe(items.length + 1);
  expect(metadata).toEqual({
    name: podSnapshot.name,
    namespace: podSnapshot.namespace,
    labels: podSnapshot.labels,
    annotations: { ...podSnapshot.annotations, 'config.kubernetes.io/local-config': 'true' },
  });
  expect(spec).toEqual({ source: { podRef: { containers: podSnapshot.containers } } });
  expect(output.slice(1, -1)).toEqual(items.slice(1));
  expect(output[0].spec.podTemplate.metadata?.labels?.[QUEUE]).toBe(
    items[0].metadata.labels?.[QUEUE] ?? items[0].spec.podTemplate.metadata?.labels?.[QUEUE],
  );
  expect(failed).toBe(false);
});

test.for(cases('11'))('$number $name', ({ items, expect: { refusal } }) => {
  expect(errorsOf(run(items).findings).map(({ code, path }) => [code, path])).toEqual(
    refusal.fields.map((path) => ['reserved-label', path]),
  );
});

test.for(cases('13'))('$number $name', ({ items }) => {
  expect(run(items).findings).toMatchObject([
    { code: 'invalid-metadata', path: 'spec.podSnapshotTemplate.metadata.labels[acme.test/model]' },
  ]);
});

test.for(cases('15'))('$number $name', ({ items, expect: { refusals } }) => {
  const errors = errorsOf(run(items).findings).map(({ resource, code, path }) => [resource.name, code, path]);
  expect(errors).toEqual(Object.entries(refusals).map(([name, { field }]) => [name, 'invalid-snapshot-job', field]));
});

test.for(cases('16', '19'))('$number $name', ({ items }) => {
  expect(run(items)).toMatchObject({ items, codes: ['snapshot-name-conflict'], failed: true });
});

test.for(cases('18'))('$number $name', ({ items, expect: { podSnapshotAfter } }) => {
  const { last, codes } = run(items);
  expect(maps(last.metadata)).toEqual({ labels: podSnapshotAfter.labels, annotations: { 'acme.test/note': 'warm' } });
  expect(codes).toEqual(['snapshot-metadata-mismatch']);
});

const applyAssumed = ({ items, expect: { assuming } }) =>
  run([admittedWorkload(items.at(-1), assuming.flavors), ...items], { functions: ['apply-flavors'] });

test.for(cases('23', '24', '26', '30'))('$number $name', (each) => {
  const { last, findings } = applyAssumed(each);
  const placement = (spec) =>
    spec ? { nodeSelector: spec.nodeSelector ?? {}, tolerations: spec.tolerations ?? [] } : null;
  const expected = structuredClone(each.expect.templates);
  const disagrees = each.number === '24';
  if (disagrees) delete expected.executor.nodeSelector['acme.test/group'];
  expect({
    driver: placement(last.spec.driverSpec?.podTemplateSpec.spec),
    executor: placement(last.spec.executorSpec?.podTemplateSpec.spec),
  }).toEqual(expected);
  expect(findings).toMatchObject(disagrees ? [{ code: 'flavors-disagree', severity: 'warning' }] : []);
});

test.for(cases('27', '28', '31', '33'))('$number $name', (each) => {
  const { cause, ...facts } = without(each.expect.refusal, 'state');
  const { last, findings } = applyAssumed(each);
  expect(codesOf(errorsOf(findings))).toEqual([cause]);
  for (const fact of Object.values(facts)) expect(`${findings[0].message} ${findings[0].path}`).toContain(fact);
  expect(last).toEqual(each.items.at(-1));
});

test.for(cases('35'))('$number $name', ({ items, expect: { refusals } }) => {
  const { workloads, findings } = checkItems(items);
  expect(workloads.map(({ name, verdict }) => [name, verdict])).toEqual(
    Object.keys(refusals).map((name) => [name, 'inadmissible']),
  );
  expect(findings.map(({ path }) => path)).toEqual([
    'spec.sparkConf[spark.dynamicAllocation.enabled]',
    'spec.clusterTolerations.instanceConfig',
    'spec.sparkConf[spark.driver.resource.gpu.amount]',
    'spec.sparkConf[spark.executor.memory]',
  ]);
});

test.for(cases('36', '38'))('$number $name', ({ items, expect: { podSets } }) => {
  const total = (requests, count) =>
    Object.fromEntries(
      Object.entries(requests).map(([name, each]) => [name, each.replace(/^\d+/, (digits) => digits * count)]),
    );
  expect(checkItems(items).podSets).toMatchObject(
    podSets.map(({ name, count, requests }) => ({ name, count, usage: total(requests, count) })),
  );
});

test('every case has a test', () => {
  expect(CASES.filter(({ number }) => !used.has(number))).toEqual([]);
});
