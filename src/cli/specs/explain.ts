import { ABOUT_PATHS, ABOUT_PROJECTS, type CommandSpec, INPUT_FLAGS, PROJECT_FLAGS } from '../flags';

export const EXPLAIN = {
  usage: 'KIND/NAME [PATH...] | CODE',
  about: 'Show how one workload is admitted, what one ClusterQueue gives, or what a finding means.',
  details: [
    'Name a workload as Job/train or Job/NAMESPACE/train, a queue as ClusterQueue/NAME, and a finding by its code.',
    ABOUT_PATHS,
    ABOUT_PROJECTS,
  ],
  flags: { ...INPUT_FLAGS, ...PROJECT_FLAGS },
  takesOptions: true,
} as const satisfies CommandSpec;
