apiVersion: batch/v1
kind: Job
metadata:
  labels:
    kueue.x-k8s.io/queue-name: training
  name: finetune
  namespace: ml
spec:
  parallelism: 2
  template:
    spec:
      containers:
      - image: registry.example/trainer:1.4
        name: trainer
        resources:
          limits:
            nvidia.com/gpu: 4
      restartPolicy: Never
