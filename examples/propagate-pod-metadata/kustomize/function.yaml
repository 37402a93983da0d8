apiVersion: krm-propagate.dev/v1alpha1
kind: PropagatePodMetadata
metadata:
  name: propagate-pod-metadata
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: krm-propagate
spec:
  defaultPodTemplate: team-defaults
