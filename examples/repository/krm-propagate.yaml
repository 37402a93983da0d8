apiVersion: krm-propagate.dev/v1alpha1
kind: Project
metadata:
  name: example
spec:
  options:
    # The platform app holds all the queues and namespaces, so a name that is not there is an error.
    complete: true
  clusters:
  - name: prod
    argocd:
      paths: [argocd]
      destination: prod
  - name: staging
    apps:
    - path: platform/overlays/staging
    - path: teams/*/overlays/staging
      rendered: true
    - name: research
      path: charts/finetune
      namespace: research
