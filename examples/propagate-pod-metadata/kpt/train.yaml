apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: train
  namespace: ml
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template:
        metadata:
          labels:
            example.com/role: master # differs between the templates, so it stays here
        spec:
          containers:
          - name: pytorch
            image: registry.example/trainer:1.4
            resources:
              limits: {nvidia.com/gpu: 1}
    Worker:
      replicas: 3
      template:
        metadata:
          labels:
            example.com/role: worker
        spec:
          containers:
          - name: pytorch
            image: registry.example/trainer:1.4
            resources:
              limits: {nvidia.com/gpu: 1}
