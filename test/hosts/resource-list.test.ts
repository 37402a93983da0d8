import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { job, jobSet, platform, QUEUE, queued } from '../support/build';
import { cli, folder } from '../support/programs';
import { codesOf, onlyInserts, parse, resourceList, run, runText, toYaml } from '../support/run';

const hosts = new URL('../cases/hosts/', import.meta.url);
/** The captures were made with another function, whose config is not ours. */
const captured = (name) => readFileSync(new URL(name, hosts), 'utf8').replace(/^functionConfig:[^]*/m, '');
const liftable = () => jobSet({ a: { labels: queued } });
const conflicting = () => jobSet({ a: { labels: queued }, b: { labels: { [QUEUE]: 'other' } } }, { name: 'split' });
const configMap = (data) => toYaml({ functionConfig: { apiVersion: 'v1', kind: 'ConfigMap', data } });

test.for(readdirSync(hosts))('what a host sent passes through: %s', (name) => {
  const { output, failed } = runText(captured(name));
  expect({ failed, inserts: onlyInserts(captured(name), output) }).toEqual({ failed: false, inserts: true });
  expect(parse(output).items).toHaveLength(parse(captured(name)).items.length);
  expect(runText(output).output).toBe(output);
});

test("kpt's bookkeeping does not stay in a pod template that shares the annotations", () => {
  const text = captured('kpt-eval-aliases.yaml')
    .replace('kind: Deployment', 'kind: Job')
    .replace('apps/v1', 'batch/v1')
    .replace('labels: *common\n        annotations', 'labels: {app: web, tier: a}\n        annotations');
  const { metadata, spec } = parse(runText(text).output).items[1];
  expect(metadata.labels).toEqual({ app: 'web', tier: 'a' });
  expect(metadata.annotations).toHaveProperty(['internal.config.kubernetes.io/path'], 'alias.yaml');
  expect([spec.selector.matchLabels, spec.template.metadata.annotations]).toEqual([
    { app: 'web' },
    { 'example.com/owner': 'web-team' },
  ]);
});

test.for(['internal.', ''])(
  'results are added to the incoming ones, with the file that %sconfig.kubernetes.io names',
  (prefix) => {
    const annotations = {
      [`${prefix}config.kubernetes.io/path`]: 'jobs.yaml',
      [`${prefix}config.kubernetes.io/index`]: '0',
    };
    const text = `results:\n- message: earlier # keep\n${resourceList([job({}, { labels: queued, annotations })])}`;
    const { output } = runText(text);
    expect(onlyInserts(text, output)).toBe(true);
    expect(parse(output).results).toEqual([
      { message: 'earlier' },
      {
        message: expect.any(String),
        severity: 'warning',
        resourceRef: { apiVersion: 'batch/v1', kind: 'Job', name: 'train', namespace: 'ml' },
        field: { path: `metadata.labels[${QUEUE}]` },
        file: { path: 'jobs.yaml', index: 0 },
        tags: { code: 'admission-unknown', remedy: expect.any(String) },
      },
    ]);
  },
);

test.for([
  ['JSON', (items) => JSON.stringify({ kind: 'ResourceList', items }, null, 2)],
  [
    'indented items',
    (items) =>
      `kind: ResourceList\nitems: # all\n\n${items.map((item) => `    -   ${JSON.stringify(item)}`).join('\n# next\n')}`,
  ],
  [
    'an anchor that two items share',
    (items) =>
      `kind: ResourceList\nitems:\n- {apiVersion: v1, kind: Note, x: &x 1}\n- {apiVersion: v1, kind: Note, x: *x}\n- ${JSON.stringify(items.at(-1))}\n`,
  ],
  [
    'a string that looks like an item',
    (items) =>
      `kind: ResourceList\nitems:\n- apiVersion: v1\n  kind: Note\n  x: "a\n- b"\n- ${JSON.stringify(items.at(-1))}\n`,
  ],
])('a ResourceList with %s', ([, write]) => {
  const text = write([job({}, {}), liftable()]);
  const { output } = runText(text);
  expect(onlyInserts(text, output)).toBe(true);
  expect(output).toMatch(/"namespace": ?"ml",\s+"labels": {\s*"kueue.x-k8s.io\/queue-name": "team"/);
});

test('an unopened List among the items is looked into', () => {
  expect(run([{ apiVersion: 'v1', kind: 'List', items: [liftable()] }]).last.items[0].metadata.labels).toEqual(queued);
});

test('an empty list comes back as it is', () => {
  expect(runText(resourceList([])).output).toBe(resourceList([]));
});

test('on an error the whole list is still written, and stderr says what to do', () => {
  const { status, stdout, stderr } = cli([], { input: resourceList([liftable(), conflicting()]) });
  expect(status).toBe(1);
  expect(parse(stdout).items.map(({ metadata }) => metadata.labels)).toEqual([queued, undefined]);
  expect(stderr).toMatch(/error\[template-conflict\]: JobSet ml\/split: .*\n.*\n {2}fix: /);
});

describe('options', () => {
  const selectorOf = (text) => parse(text).items.at(-1).spec.replicatedJobs[0].template.spec.template.spec.nodeSelector;
  const items = [...platform(), liftable()];

  test("a config's kind picks its function", () => {
    const { output } = runText(resourceList(items, {}, 'PropagatePodMetadata'));
    expect([parse(output).items.at(-1).metadata.labels, selectorOf(output)]).toEqual([queued, undefined]);
  });

  test('fn runs one function, under a Propagate config too', () => {
    expect(parse(cli(['fn', 'apply-flavors'], { input: resourceList(items, {}) }).stdout).items).toEqual(items);
  });

  test('a ConfigMap has lists, maps and booleans as text', () => {
    const text =
      resourceList([job()]) +
      configMap({
        functions: 'apply-flavors, validate-admission',
        complete: 'true',
        severity: 'queue-not-found=warning',
        namespace: '',
      });
    expect(runText(text)).toMatchObject({
      failed: false,
      findings: [{ code: 'queue-not-found', severity: 'warning' }],
    });
  });

  test('off is a level, although YAML reads it as false', () => {
    const text = `${resourceList([job()])}functionConfig: {apiVersion: krm-propagate.dev/v1alpha1, kind: Propagate, spec: {complete: yes, severity: {queue-not-found: off}}}\n`;
    expect(runText(text).findings).toEqual([]);
  });

  test('flags win over a config file, and that over the functionConfig', () => {
    const cwd = folder({
      'config.yaml': toYaml({ apiVersion: 'v1', kind: 'ConfigMap', data: { resolve: 'certain' } }),
    });
    const input = resourceList(items, { resolve: 'none' });
    const selector = (...args) => selectorOf(cli(args, { input, cwd }).stdout);
    expect([
      selector(),
      selector('--config', 'config.yaml'),
      selector('--resolve=none', '--config', 'config.yaml'),
    ]).toEqual([undefined, { pool: 'cheap' }, undefined]);
  });

  test.for([
    { failOn: 'error', failed: [false, true] },
    { failOn: 'warning', failed: [true, true] },
    { failOn: 'never', failed: [false, false] },
  ])('failOn: $failOn', ({ failOn, failed }) => {
    expect([job(), conflicting()].map((item) => run([item], { failOn }).failed)).toEqual(failed);
  });
});

describe('annotations', () => {
  const annotated = (annotations) => run([...platform(), jobSet({ a: { labels: queued } }, { annotations })]);

  test.for([
    ['true', undefined, []],
    ['propagate-pod-metadata', undefined, ['queued-pod-by-pod']],
    ['apply-flavors', queued, []],
    ['apply-flavours', queued, ['unknown-annotation']],
  ])('skip: %s', ([value, labels, codes]) => {
    const result = annotated({ 'krm-propagate.dev/skip': value });
    expect([result.last.metadata.labels, result.codes]).toEqual([labels, codes]);
  });

  test('ignore silences an error, and the resource is still not edited', () => {
    const item = conflicting();
    item.metadata.annotations = {
      'krm-propagate.dev/ignore': 'template-conflict, queued-pod-by-pod, admission-unknown',
    };
    expect(run([item])).toMatchObject({ last: item, codes: [], failed: false });
  });

  test('a misspelt one gets the nearest', () => {
    expect(annotated({ 'krm-propagate.dev/flavor': 'cheap' }).findings).toMatchObject([
      { message: expect.stringContaining('"krm-propagate.dev/flavors"?') },
    ]);
  });
});

test.for([
  { input: 'items: [', message: /<stdin>:1:\d+: not valid YAML/ },
  { input: '', message: /input is empty/ },
  { input: toYaml(job()), message: /<stdin>:1:1: .*"Job".*krm-propagate render/ },
  { input: 'kind: ResourceList\nitems: {a: 1}', message: /<stdin>:2:8: "items" .* must be a list/ },
  { input: 'kind: ResourceList\n', message: /must be a list/ },
  { input: 'kind: ResourceList\nitems:\n- 5\n', message: /<stdin>:3:3: .*must be an object/ },
  { input: 'kind: ResourceList\nitems:\n- {a: 1}\nitems: []\n', message: /"items" twice/ },
  { input: `${resourceList([])}---\n${resourceList([])}`, message: /here is another/ },
  { input: `${resourceList([job()])}results: 5\n`, message: /"results" .* must be a list/ },
  {
    input: resourceList([], { failon: 'never' }),
    message: /<stdin>:8:\d+: unknown option "failon"; did you mean "failOn"\?/,
  },
  {
    input: resourceList([]) + configMap({ resolve: 'frist' }),
    message: /takes certain, first, none, not "frist"; did you mean "first"\?/,
  },
  { input: `${resourceList([], { failOn: 'error' })}    failOn: never\n`, message: /"failOn" is given twice/ },
  { input: resourceList([], { complete: 'maybe' }), message: /takes true or false/ },
  { input: resourceList([], { include: 'a' }), message: /takes a list/ },
  { input: resourceList([], { severity: { 'suspend-sett': 'off' } }), message: /"suspend-set"\?/ },
  { input: resourceList([], {}, 'Propogate'), message: /"Propagate"\?/ },
  {
    input: resourceList([], {}, 'ApplyFlavors'),
    args: ['fn', 'validate-admission'],
    message: /ApplyFlavors is not for validate-admission/,
  },
  {
    input: resourceList([], { functions: ['apply-flavors'] }),
    args: ['fn', 'validate-admission'],
    message: /leaves out validate-admission/,
  },
  { input: '', args: ['fn', 'apply-flavours'], message: /"apply-flavors"\?/ },
  { input: '', args: ['--failon', 'never'], message: /unknown/ },
  { input: '', args: ['rendr'], message: /"render"\?/ },
  { input: '', args: ['check', '--write'], message: /not an option of "krm-propagate check"/ },
  { input: '', args: ['check', '--context'], message: /needs a value/ },
])('is refused: $message', ({ input, args = [], message }) => {
  const { status, stdout, stderr } = cli(args, { input });
  expect({ status, stdout, lines: stderr.split('\n').length }).toEqual({ status: 2, stdout: '', lines: 2 });
  expect(stderr).toMatch(message);
});

test('two items of one identity both come back', () => {
  const { items, findings } = run([job({}, {}), job({ requests: { cpu: 2 } }, {})]);
  expect([items.length, codesOf(findings)]).toEqual([2, ['duplicate-resource']]);
});
