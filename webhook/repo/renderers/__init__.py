"""The tools that turn an object, such as a Flux Kustomization, into further objects."""
