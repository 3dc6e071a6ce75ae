"""Kubernetes' dialect of the Common Expression Language, on top of cel-expr-python."""
