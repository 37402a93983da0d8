apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: train
  namespace: argocd
spec:
  project: default
  source:
    repoURL: REPOSITORY_URL
    targetRevision: HEAD
    path: examples/argocd/app
    plugin:
      name: krm-propagate
      parameters:
        - name: context
          array: [../platform]
        - name: complete
          string: 'true'
  destination:
    server: https://kubernetes.default.svc
    namespace: ml
