apiVersion: krm-propagate.dev/v1alpha1
kind: ValidateAdmission
metadata:
  name: validate-admission
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: krm-propagate
spec:
  complete: true
