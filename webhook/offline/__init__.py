"""The rules on files: reading manifests and writing reports."""
