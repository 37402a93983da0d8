apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  annotations:
    example.com/owner: vision
  labels:
    example.com/cost-centre: "0420"
    kueue.x-k8s.io/queue-name: training
  name: train
  namespace: ml
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template:
        metadata:
          annotations:
            example.com/owner: vision
          labels:
            example.com/cost-centre: "0420"
            example.com/role: master
            kueue.x-k8s.io/queue-name: training
        spec:
          containers:
          - image: registry.example/trainer:1.4
            name: pytorch
            resources:
              limits:
                nvidia.com/gpu: 1
    Worker:
      replicas: 3
      template:
        metadata:
          annotations:
            example.com/owner: vision
          labels:
            example.com/cost-centre: "0420"
            example.com/role: worker
            kueue.x-k8s.io/queue-name: training
        spec:
          containers:
          - image: registry.example/trainer:1.4
            name: pytorch
            resources:
              limits:
                nvidia.com/gpu: 1
