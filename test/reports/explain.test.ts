import { expect, test, vi } from 'vitest';
import { FUNCTIONS } from '../../functions';
import { explanationText } from '../../src/reports/explain-text';
import { NO_COLOUR } from '../../src/reports/terminal';
import { loadUnits } from '../../src/run/check';
import { explainWorkloads } from '../../src/run/explain';
import { jobSet, platform, queued } from '../support/build';
import { cli } from '../support/programs';
import { folderOf, namedJob, requestFor, TWO_CLUSTERS } from './support';

async function explained(target, files, options = {}, request = {}) {
  const { units, unchecked } = await loadUnits(requestFor(files, options, request));
  return explainWorkloads(target, units, unchecked.skipped).map((each) => explanationText(each, NO_COLOUR));
}

const UNLIFTED = { 'all.yaml': [...platform(8), jobSet({ workers: { labels: queued, requests: { cpu: 100 } } })] };

test('each function runs once, on the workload alone', async () => {
  const runs = FUNCTIONS.map((fn) => vi.spyOn(fn, 'run'));
  await explained('Job/b', { 'all.yaml': [...platform(8), namedJob('a'), namedJob('b', 100)] });
  const subjects = runs.map(({ mock }) => mock.calls.map(([input]) => input.subjects.map(({ name }) => name)));
  vi.restoreAllMocks();
  expect(subjects).toEqual(FUNCTIONS.map(() => [['b']]));
});

test('a workload that fails only after render shows why', async () => {
  const [text] = await explained('jobset/ml/train', UNLIFTED);
  expect(text).toMatch(/^JobSet ml\/train \(all.yaml:\d+:1\): unqueued as it is, and inadmissible after render\n/);
  expect(text).toMatch(/warning\[queued-pod-by-pod\][^]*Only after render\n\nerror\[exceeds-quota\]/);
});

test('an app that is checked as rendered is explained as rendered', async () => {
  const [text] = await explained('JobSet/train', UNLIFTED, {}, { rendered: true });
  expect(text).toMatch(
    /: inadmissible after render\n[^]*Edits that render makes\n {2}set metadata.labels[^]*error\[exceeds-quota\]/,
  );
  expect(text).not.toMatch(/queued-pod-by-pod|Only after render/);
});

test('in a project it shows every cluster, or the one that is named', () => {
  const cwd = folderOf(TWO_CLUSTERS);
  const run = (...args) => {
    const { status, stdout } = cli(['explain', 'Job/pretrain', '.', ...args], { cwd });
    return [status, stdout.match(/(?<=^Job ml\/pretrain .*, in ).*/gm)];
  };
  expect(run()).toEqual([1, ['app vision of cluster prod: admissible', 'app vision of cluster staging: inadmissible']]);
  expect(run('--cluster', 'prod')).toEqual([0, ['app vision of cluster prod: admissible']]);
});

test('a workload that is not found gets the nearest name, or the reason', async () => {
  await expect(explained('Job/pretrian', TWO_CLUSTERS)).rejects.toThrow('"Job/pretrain"?');
  await expect(explained('Job/finetune', { ...TWO_CLUSTERS, 'nlp/jobs.yaml': 'kind: [' })).rejects.toThrow(
    '2 apps could not be read',
  );
  const skipped = namedJob('a', 1, {}, { annotations: { 'krm-propagate.dev/skip': 'true' } });
  await expect(explained('Job/a', { 'a.yaml': [skipped] })).rejects.toThrow('krm-propagate.dev/skip');
});
