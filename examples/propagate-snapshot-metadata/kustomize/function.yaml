apiVersion: krm-propagate.dev/v1alpha1
kind: PropagateSnapshotMetadata
metadata:
  name: propagate-snapshot-metadata
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: krm-propagate
spec:
  snapshotKeys: [example.com/*]
