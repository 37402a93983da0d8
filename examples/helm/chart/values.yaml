workers: 2
gpusPerWorker: 4
podLabels:
  kueue.x-k8s.io/queue-name: training
nodeSelector: {}
