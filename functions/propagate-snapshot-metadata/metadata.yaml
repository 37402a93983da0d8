# Written by `npm run generate` from the tables in the source.
image: 'localhost/propagate-snapshot-metadata:0.1.0'
description: 'Checks SnapshotJobs, and carries their metadata to the PodSnapshot and their queue label to the pod.'
tags:
  - mutator
  - kueue
sourceURL: functions/propagate-snapshot-metadata
examplePackageURLs:
  - examples/propagate-snapshot-metadata/kpt
  - examples/propagate-snapshot-metadata/kustomize
license: Apache-2.0
