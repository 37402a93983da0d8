namespace: vision
resources:
- pretrain.yaml
