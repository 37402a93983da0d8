# A job's verdict depends on queues in files that did not change, so the hooks check paths, not the staged files.
- id: krm-propagate
  name: krm-propagate check
  description: Predicts Kueue's admission. pre-commit builds and installs the program.
  language: node
  entry: krm-propagate check
  args: [.]
  pass_filenames: false
  files: (?i)(\.ya?ml|\.json|(^|/)(Kptfile|Kustomization|\.krmignore))$
- id: krm-propagate-system
  name: krm-propagate check
  description: Predicts Kueue's admission, with the program that is on PATH.
  language: system
  entry: krm-propagate check
  args: [.]
  pass_filenames: false
  files: (?i)(\.ya?ml|\.json|(^|/)(Kptfile|Kustomization|\.krmignore))$
