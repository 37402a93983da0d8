apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-train
  labels:
    app.kubernetes.io/instance: {{ .Release.Name }}
spec:
  parallelism: {{ .Values.workers }}
  template:
    metadata:
      labels:
        {{- toYaml .Values.podLabels | nindent 8 }}
    spec:
      restartPolicy: Never
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
      - name: trainer
        image: registry.example/trainer:1.4
        resources:
          limits:
            nvidia.com/gpu: {{ .Values.gpusPerWorker }}
