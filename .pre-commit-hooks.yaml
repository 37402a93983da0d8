# A job's verdict depends on queues in files that did not change, so the hooks check paths, not the staged files.
# They always run, since pre-commit does not count a deleted file, such as a LocalQueue's, as a change.
- id: krm-propagate
  name: krm-propagate check
  description: Predicts Kueue's admission. pre-commit builds and installs the program.
  language: node
  entry: krm-propagate check
  args: [.]
  pass_filenames: false
  always_run: true
- id: krm-propagate-system
  name: krm-propagate check
  description: Predicts Kueue's admission, with the program that is on PATH.
  language: system
  entry: krm-propagate check
  args: [.]
  pass_filenames: false
  always_run: true
