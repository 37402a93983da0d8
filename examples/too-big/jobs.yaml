apiVersion: batch/v1
kind: Job
metadata:
  name: too-big
  namespace: ml
  labels:
    kueue.x-k8s.io/queue-name: training
spec:
  parallelism: 2
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: trainer
        image: registry.example/trainer:1.4
        resources:
          limits: {nvidia.com/gpu: 8}
