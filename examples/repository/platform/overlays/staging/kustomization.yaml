resources:
- ../../base
patches:
- target: {kind: ClusterQueue, name: gpus}
  patch: |
    - {op: replace, path: /spec/resourceGroups/0/flavors/0/resources/0/nominalQuota, value: 8}
