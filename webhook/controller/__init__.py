"""Background work: the supervisor, the reconcilers and certificate rotation."""
