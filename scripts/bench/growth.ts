import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Data } from '../../src/yaml/node';
import { repository, resourceList } from './repository';

/** Inputs that grow in one direction each. */
export interface Growth {
  readonly name: string;
  readonly size: number;
  /** Returns the arguments, and the text for stdin. */
  prepare(size: number, folder: string): { readonly args: readonly string[]; readonly stdin: string };
  /** What the output must hold, and how often, for the work to count as done. */
  expect(size: number): readonly [text: string, times: number];
}

const QUEUE = 'kueue.x-k8s.io/queue-name';
const range = (size: number): number[] => Array.from({ length: size }, (_, index) => index);
const kueue = (kind: string, name: string, spec: Data): Data => ({
  apiVersion: 'kueue.x-k8s.io/v1beta2',
  kind,
  metadata: { name, namespace: 'ml' },
  spec,
});
const flavor = (name: string): Data => kueue('ResourceFlavor', name, { nodeLabels: { pool: name } });
const pod = (cpu: number): Data => ({ spec: { containers: [{ name: 'main', resources: { requests: { cpu } } }] } });
const metadata = (index: number, queue: string): Data => ({
  name: `job-${index}`,
  namespace: 'ml',
  labels: { [QUEUE]: queue },
});
const job = (index: number, queue: string, cpu: number): Data => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: metadata(index, queue),
  spec: { template: pod(cpu) },
});

function queue(name: string, quotas: readonly (readonly [string, number])[], cohortName?: string): Data[] {
  const flavors = quotas.map(([each, nominalQuota]) => ({ name: each, resources: [{ name: 'cpu', nominalQuota }] }));
  const spec = { cohortName, namespaceSelector: {}, resourceGroups: [{ coveredResources: ['cpu'], flavors }] };
  return [kueue('ClusterQueue', name, spec), kueue('LocalQueue', name, { clusterQueue: name })];
}

function asFunction(items: readonly Data[]): ReturnType<Growth['prepare']> {
  return { args: ['--complete', '--fail-on', 'never'], stdin: resourceList(items.map((item) => JSON.stringify(item))) };
}

export const GROWTHS: readonly Growth[] = [
  {
    name: 'queues in one cohort tree, each with a job that borrows',
    size: 1000,
    prepare: (size) =>
      asFunction([
        flavor('f'),
        ...range(size / 10).map((index) =>
          kueue('Cohort', `c${index}`, index === 0 ? {} : { parentName: `c${index >> 1}` }),
        ),
        ...range(size).flatMap((index) => [
          ...queue(`q${index}`, [['f', 1]], `c${Math.floor(index / 10)}`),
          job(index, `q${index}`, size),
        ]),
      ]),
    expect: (size) => ['"nodeSelector"', size],
  },
  {
    name: 'flavors in a queue (Kueue takes 64), for 5,000 jobs',
    size: 6,
    prepare(size) {
      const quotas = range(size).map((index) => [`f${index}`, index === size - 1 ? 8 : 1] as const);
      return asFunction([
        ...quotas.map(([name]) => flavor(name)),
        ...queue('q', quotas),
        ...range(5000).map((index) => job(index, 'q', 2)),
      ]);
    },
    expect: () => ['"nodeSelector"', 5000],
  },
  {
    name: 'pod sets in one pinned job',
    size: 1000,
    prepare(size) {
      const replicatedJobs = range(size).map((index) => ({
        name: `j${index}`,
        template: { spec: { template: pod(1) } },
      }));
      const annotations = { 'krm-propagate.dev/flavors': 'f', 'config.kubernetes.io/path': 'a.yaml' };
      return asFunction([
        flavor('f'),
        {
          apiVersion: 'jobset.x-k8s.io/v1alpha2',
          kind: 'JobSet',
          metadata: { name: 'a', annotations },
          spec: { replicatedJobs },
        },
      ]);
    },
    expect: (size) => ['"nodeSelector": {', size],
  },
  {
    name: 'findings, each with the nearest of as many names',
    size: 1000,
    prepare: (size) =>
      asFunction([
        flavor('f'),
        ...queue('q', [['f', 1]]),
        ...range(size).flatMap((index) => [
          kueue('LocalQueue', `team-${index}-gpu`, { clusterQueue: 'q' }),
          job(index, `team-${index}-gpv`, 1),
        ]),
      ]),
    expect: (size) => ['did you mean', size],
  },
  {
    name: 'Deployments in one JSON List',
    size: 2000,
    prepare(size) {
      const items = range(size).map((index) => ({
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: `web-${index}` },
        spec: { template: pod(1) },
      }));
      return { args: ['render'], stdin: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2) };
    },
    expect: (size) => ['"Deployment"', size],
  },
  {
    name: 'files in a folder',
    size: 2000,
    prepare(size, folder) {
      mkdirSync(folder);
      for (const [index, item] of repository(size).entries()) writeFileSync(join(folder, `${index}.yaml`), item);
      return { args: ['render', folder], stdin: '' };
    },
    expect: (size) => ['nodeSelector:', size / 4],
  },
];
