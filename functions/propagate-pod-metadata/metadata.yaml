# Written by `npm run generate` from the tables in the source.
image: 'localhost/propagate-pod-metadata:0.1.0'
description: "Merges a PodTemplate's metadata into pod templates, and lifts their labels and annotations to the parent."
tags:
  - mutator
  - kueue
sourceURL: functions/propagate-pod-metadata
examplePackageURLs:
  - examples/propagate-pod-metadata/kpt
  - examples/propagate-pod-metadata/kustomize
license: Apache-2.0
