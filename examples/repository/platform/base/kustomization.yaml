resources:
- queues.yaml
- teams.yaml
