"""Background work on stored objects: the loop, assessing, provisioning and certificate rotation."""
