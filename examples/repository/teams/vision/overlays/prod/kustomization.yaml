resources:
- ../../base
patches:
- target: {kind: JobSet, name: pretrain}
  patch: |
    - {op: replace, path: /spec/replicatedJobs/0/replicas, value: 4}
