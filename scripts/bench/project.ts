import { execFileSync } from 'node:child_process';
import { flavor, job, queue, range, saved, toStream, toYaml } from './objects';
import { repository } from './repository';

/** A Git repository of kustomize apps. Each has a base, with a job and four bystanders, and an overlay that patches it. */

export const overlayOf = (app: number): string => `teams/team-${app}/overlays/prod`;

function overlay(app: number, parallelism: number): string {
  const patch = toYaml([{ op: 'add', path: '/spec/parallelism', value: parallelism }]);
  return toYaml({
    resources: ['../../base'],
    namePrefix: `t${app}-`,
    namespace: 'ml',
    patches: [{ target: { kind: 'Job' }, patch }],
  });
}

export function writeApps(folder: string, apps: number): void {
  const bystanders = repository(8)
    .slice(-7)
    .filter((item) => !item.includes('JobSet'))
    .slice(0, 4);
  const cluster = {
    name: 'prod',
    options: { complete: true },
    apps: [{ path: 'platform' }, { path: 'teams/*/overlays/prod' }],
  };
  const project = {
    apiVersion: 'krm-propagate.dev/v1alpha1',
    kind: 'Project',
    metadata: { name: 'bench' },
    spec: { clusters: [cluster] },
  };
  saved(folder, 'krm-propagate.yaml', toYaml(project));
  saved(folder, 'platform/queues.yaml', toStream([flavor('f'), ...queue('q', [['f', 8]])]));
  for (const app of range(apps)) {
    const base = `teams/team-${app}/base`;
    saved(folder, `${base}/kustomization.yaml`, toYaml({ resources: ['job.yaml', 'web.yaml'] }));
    saved(folder, `${base}/job.yaml`, toYaml(job(app, 'q', 1)));
    saved(
      folder,
      `${base}/web.yaml`,
      `${bystanders.join('\n---\n').replace(/^ {2}annotations:\n(?: {4}.*\n)+/gm, '')}\n`,
    );
    saved(folder, `${overlayOf(app)}/kustomization.yaml`, overlay(app, 2));
  }
}

/** After the commit, the jobs of the first `changed` apps are made too large for their queue. */
export function writeProject(folder: string, apps: number, changed: number): void {
  writeApps(folder, apps);
  const identity = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '--message=base']]) {
    execFileSync('git', [...identity, ...args], { cwd: folder, stdio: 'ignore' });
  }
  for (const app of range(changed)) saved(folder, `${overlayOf(app)}/kustomization.yaml`, overlay(app, 9));
}
