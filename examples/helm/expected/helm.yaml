---
# Source: training/templates/job.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: demo-train
  labels:
    app.kubernetes.io/instance: demo
    kueue.x-k8s.io/queue-name: training
spec:
  parallelism: 2
  template:
    metadata:
      labels:
        kueue.x-k8s.io/queue-name: training
    spec:
      restartPolicy: Never
      containers:
      - name: trainer
        image: registry.example/trainer:1.4
        resources:
          limits:
            nvidia.com/gpu: 4
      nodeSelector:
        example.com/accelerator: h100
      tolerations:
      - key: nvidia.com/gpu
        operator: Exists
        effect: NoSchedule
