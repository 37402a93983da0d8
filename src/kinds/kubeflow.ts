import { sizeFrom, templatePodSet, type WorkloadKind } from './kind';

/** The roles are in Kueue's order, which decides who gets a flavor first. */
function trainingKind(kind: string, specsKey: string, roles: readonly string[]): WorkloadKind {
  return {
    group: 'kubeflow.org',
    kind,
    integration: `kubeflow.org/${kind.toLowerCase()}`,
    lifts: true,
    mergesLabels: true,
    suspend: ['spec', 'runPolicy', 'suspend'],
    priorityClass: ['spec', 'runPolicy', 'schedulingPolicy', 'priorityClass'],
    podSets: (root) =>
      roles
        .map((role) => root.at('spec', specsKey, role))
        .filter((role) => role.exists)
        .map((role) => templatePodSet(role.key, role.at('template'), () => sizeFrom(role.at('replicas'), 1))),
  };
}

export const pyTorchJob = trainingKind('PyTorchJob', 'pytorchReplicaSpecs', ['Master', 'Worker']);

export const kubeflowKinds: readonly WorkloadKind[] = [
  pyTorchJob,
  trainingKind('TFJob', 'tfReplicaSpecs', ['Chief', 'Master', 'PS', 'Worker', 'Evaluator']),
  trainingKind('XGBoostJob', 'xgbReplicaSpecs', ['Master', 'Worker']),
  trainingKind('PaddleJob', 'paddleReplicaSpecs', ['Master', 'Worker']),
  trainingKind('JAXJob', 'jaxReplicaSpecs', ['Worker']),
  trainingKind('MPIJob', 'mpiReplicaSpecs', ['Launcher', 'Worker']),
];
