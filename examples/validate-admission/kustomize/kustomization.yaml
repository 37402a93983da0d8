apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- finetune.yaml
- queues.yaml
# A check goes last under transformers: kustomize fails it under validators.
transformers:
- function.yaml
