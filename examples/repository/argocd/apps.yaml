apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: platform
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/ml/deploy.git
    path: platform/overlays/prod
  destination:
    name: prod
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: teams
  namespace: argocd
spec:
  goTemplate: true
  generators:
  - git:
      repoURL: https://git.example/ml/deploy.git
      revision: HEAD
      directories:
      - path: teams/*/overlays/prod
  template:
    metadata:
      name: '{{ index .path.segments 1 }}'
    spec:
      project: default
      source:
        repoURL: https://git.example/ml/deploy.git
        path: '{{ .path.path }}'
        plugin:
          name: krm-propagate
          parameters:
          - name: context
            array: [../../../../platform/overlays/prod]
      destination:
        name: prod
        namespace: '{{ index .path.segments 1 }}'
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: research
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/ml/deploy.git
    path: charts/finetune
    helm:
      valueFiles: [/teams/research/values.yaml]
  destination:
    name: prod
    namespace: research
