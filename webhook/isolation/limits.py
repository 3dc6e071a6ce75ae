"""What one object may cost. docs/limits.md states these."""

# Larger JSON is not even decoded in place, since decoding cannot be interrupted.
MAX_BYTES_IN_PLACE = 256 * 1024
CPU_SECONDS_IN_PLACE = 0.03

CHILD_CPU_SECONDS = 2
CHILD_MEMORY_MIB = 192
MAX_CHILDREN = 2
# Of one tenant, which also never has more than one child.
MAX_WAITING_PER_TENANT = 4
