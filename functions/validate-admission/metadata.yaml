# Written by `npm run generate` from the tables in the source.
image: 'localhost/validate-admission:0.1.0'
description: "Predicts Kueue's admission offline, and checks the queue objects. It edits nothing."
tags:
  - validator
  - kueue
sourceURL: functions/validate-admission
examplePackageURLs:
  - examples/validate-admission/kpt
  - examples/validate-admission/kustomize
license: Apache-2.0
