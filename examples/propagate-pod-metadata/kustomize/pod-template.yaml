# The team's defaults. They lie under the metadata of each pod template.
apiVersion: v1
kind: PodTemplate
metadata:
  name: team-defaults
  namespace: ml
  annotations:
    config.kubernetes.io/local-config: "true"
template:
  metadata:
    labels:
      kueue.x-k8s.io/queue-name: training
      example.com/cost-centre: "0420"
    annotations:
      example.com/owner: vision
