apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: train
  namespace: ml
spec:
  replicatedJobs:
  - name: workers
    replicas: 2
    template:
      spec:
        template:
          metadata:
            labels:
              # Kueue reads this label on the JobSet, not here.
              kueue.x-k8s.io/queue-name: training
          spec:
            restartPolicy: Never
            containers:
            - name: trainer
              image: registry.example/trainer:1.4
              resources:
                requests: {cpu: 16, memory: 128Gi}
                limits: {nvidia.com/gpu: 4}
