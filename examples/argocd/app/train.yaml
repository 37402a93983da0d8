# The queue label is only on the pod templates, where Kueue does not look for a JobSet's.
# The namespace comes from the Application's destination.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: train
spec:
  replicatedJobs:
    - name: workers
      replicas: 1
      template:
        spec:
          parallelism: 2
          completions: 2
          template:
            metadata:
              labels:
                kueue.x-k8s.io/queue-name: training
            spec:
              restartPolicy: Never
              containers:
                - name: main
                  image: busybox:1.37
                  command: [sleep, "30"]
                  resources:
                    requests:
                      cpu: 100m
