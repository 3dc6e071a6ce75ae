"""What one object and one tenant may cost. docs/limits.md states these."""

# Larger JSON is not even decoded in place, since decoding cannot be interrupted.
MAX_BYTES_IN_PLACE = 256 * 1024
CPU_SECONDS_IN_PLACE = 0.01

CHILD_CPU_SECONDS = 2
CHILD_MEMORY_MIB = 192
MAX_CHILDREN = 2
# A namespace whose work lately took more than this shares one child with the others of its sort.
HEAVY_SECONDS = 0.25

# What is kept of a stored object does not count towards any sum if it is this small.
ALWAYS_KEPT_BYTES = 1024
RESERVED_BYTES_PER_NAMESPACE = 320 * 1024


class TooCostly(Exception):
    """Its message names the limit, as in "more than 2 s of CPU time"."""


class ChildFailed(Exception):
    """The work raised an exception, or there was no process to be had. Neither is the object's fault."""
