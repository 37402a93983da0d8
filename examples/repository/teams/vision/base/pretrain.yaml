apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: pretrain
spec:
  replicatedJobs:
  - name: workers
    replicas: 1
    template:
      spec:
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
                requests: {cpu: 32, memory: 256Gi}
                limits: {nvidia.com/gpu: 8}
