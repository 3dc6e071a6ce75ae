- id: gatehouse-check
  name: gatehouse check
  description: Defaults and validates Kubernetes manifests, as the Gatehouse webhook would.
  language: python
  entry: gatehouse check --gitignore
  # Whole folders, not the changed files: a resource's Namespace is in another file, and a change to a Namespace can
  # break resources that did not change.
  args: [.]
  pass_filenames: false
  # pre-commit matches no deleted file against `files`, and deleting a Namespace or a base breaks other files.
  always_run: true
