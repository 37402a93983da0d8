apiVersion: krm-propagate.dev/v1alpha1
kind: ApplyFlavors
metadata:
  name: apply-flavors
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: krm-propagate
spec:
  resolve: certain
