# Written by `npm run generate` from the tables in the source.
image: 'localhost/apply-flavors:0.1.0'
description: "Writes the node labels and tolerations of Kueue's ResourceFlavors into pod templates."
tags:
  - mutator
  - kueue
sourceURL: functions/apply-flavors
examplePackageURLs:
  - examples/apply-flavors/kpt
  - examples/apply-flavors/kustomize
license: Apache-2.0
