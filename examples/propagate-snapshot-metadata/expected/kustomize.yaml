apiVersion: nvidia.com/v1alpha1
kind: SnapshotJob
metadata:
  annotations:
    example.com/owner: serving
  labels:
    app.kubernetes.io/version: 2.7.1
    example.com/model: small-v3
    kueue.x-k8s.io/queue-name: inference
  name: warm-model
  namespace: serving
spec:
  podSnapshotTemplate:
    metadata:
      annotations:
        example.com/owner: serving
      labels:
        example.com/model: small-v3
    targetContainers:
    - server
  podTemplate:
    metadata:
      labels:
        kueue.x-k8s.io/queue-name: inference
    spec:
      containers:
      - image: registry.example/server:2.7.1
        name: server
        resources:
          limits:
            nvidia.com/gpu: 1
      restartPolicy: Never
