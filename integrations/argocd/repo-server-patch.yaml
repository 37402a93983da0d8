# Adds the plugin's sidecar to Argo CD's repo server. It is a strategic merge patch, for kubectl or kustomize.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        # Named first so that it stays first, and so the default of `kubectl logs`. Argo CD's Helm chart calls it repo-server.
        - name: argocd-repo-server
        - name: krm-propagate
          # The Dockerfile's argocd target, under a name that your nodes can pull.
          image: krm-propagate-argocd:0.1.0
          command: [/var/run/argocd/argocd-cmp-server]
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: var-files
              mountPath: /var/run/argocd
            - name: plugins
              mountPath: /home/argocd/cmp-server/plugins
            # Not the repo server's own /tmp, which holds the other repositories.
            - name: krm-propagate-tmp
              mountPath: /tmp
      volumes:
        - name: krm-propagate-tmp
          emptyDir: {}
