# The Helm 4 post-renderer plugin. `helm plugin install` links to this folder, and the program is found from here.
apiVersion: v1
type: postrenderer/v1
name: krm-propagate
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: node
      args: ['${HELM_PLUGIN_DIR}/post-render.cjs', render]
