apiVersion: batch/v1
kind: Job
metadata:
  labels:
    kueue.x-k8s.io/queue-name: batch
  name: backfill
  namespace: etl
spec:
  completions: 8
  parallelism: 8
  template:
    spec:
      containers:
      - image: registry.example/etl:3.2
        name: main
        resources:
          requests:
            cpu: 8
            memory: 16Gi
      nodeSelector:
        example.com/capacity: spot
      restartPolicy: Never
      tolerations:
      - effect: NoSchedule
        key: example.com/spot
        operator: Exists
---
apiVersion: batch/v1
kind: Job
metadata:
  labels:
    kueue.x-k8s.io/queue-name: batch
  name: report
  namespace: etl
spec:
  template:
    spec:
      containers:
      - image: registry.example/etl:3.2
        name: main
        resources:
          requests:
            cpu: 2
            memory: 4Gi
      restartPolicy: Never
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: analytics
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    flavors:
    - name: reserved
      resources:
      - name: cpu
        nominalQuota: 16
      - name: memory
        nominalQuota: 64Gi
    - name: spot
      resources:
      - name: cpu
        nominalQuota: 128
      - name: memory
        nominalQuota: 512Gi
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: batch
  namespace: etl
spec:
  clusterQueue: analytics
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: reserved
spec:
  nodeLabels:
    example.com/capacity: reserved
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: spot
spec:
  nodeLabels:
    example.com/capacity: spot
  tolerations:
  - effect: NoSchedule
    key: example.com/spot
    operator: Exists
