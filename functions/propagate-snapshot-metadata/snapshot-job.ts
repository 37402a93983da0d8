import { Field } from '../../src/resource/field';
import type { Resource } from '../../src/resource/resource';

export const OWNER_LABEL = 'nvidia.com/snapshot-job';
export const OWNER_UID_LABEL = 'nvidia.com/snapshot-job-uid';
export const RESERVED_LABELS: readonly string[] = [OWNER_LABEL, OWNER_UID_LABEL];

export interface SnapshotJob {
  readonly resource: Resource;
  readonly root: Field;
  readonly podTemplate: Field;
  /** What reaches the PodSnapshot. */
  readonly snapshotMetadata: Field;
  readonly targetsAt: Field;
  readonly targets: readonly string[];
  /** Known only in an export from the cluster. */
  readonly uid: string | undefined;
  /** The object on the cluster: this one if it is an export, or else its twin in an export. */
  readonly live: Field | undefined;
}

export function readSnapshotJob(root: Field, twins: readonly Resource[]): SnapshotJob {
  const template = root.at('spec', 'podSnapshotTemplate');
  const targetsAt = template.at('targetContainers');
  return {
    resource: root.resource,
    root,
    podTemplate: root.at('spec', 'podTemplate'),
    snapshotMetadata: template.at('metadata'),
    targetsAt,
    targets: targetsAt.exists ? targetsAt.items().map((item) => item.string() ?? '') : ['main'],
    uid: root.at('metadata', 'uid').name(),
    live: [root, ...twins.map((twin) => Field.of(twin))].find((each) => each.at('metadata', 'uid').exists),
  };
}
