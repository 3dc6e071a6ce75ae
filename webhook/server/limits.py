"""Every limit on what a caller may ask of the server. docs/limits.md states them."""

MIB = 1 << 20

# An object is at most 3 MiB, but Go writes `<` in six bytes and an update carries the object twice.
MAX_BODY_BYTES = 32 * MIB
# The sum of all bodies that are arriving, or waiting for their turn or for a live read.
MAX_HELD_BYTES = 96 * MIB
MAX_HELD_BYTES_PER_USER = 64 * MIB
MAX_HELD_BYTES_PER_NAMESPACE = MAX_BODY_BYTES
# A body up to this size is always taken, even during a flood. The limit on connections bounds the sum of those.
ALWAYS_HELD_BYTES = 32 * 1024
# Decoding takes about 70 bytes for each map or list, so bytes alone would not bound memory.
MAX_VALUES = 4_000_000
MAX_HEADER_BYTES = 64 * 1024
MAX_CONNECTIONS = 1000

# From a request's first byte to the end of its answer.
REQUEST_SECONDS = 10
# The API server drops an idle connection after 90 s. Closing one first would race with its next call, which fails.
IDLE_SECONDS = 120
# Connections are recycled, so that a new replica gets its share of the calls.
CONNECTION_AGE_SECONDS = 300

MAX_LIVE_READS = 256
MAX_LIVE_READS_PER_USER = 64
# The rest of a user's reads wait here, and not at the API server, where they would hold up everyone's writes.
LIVE_READS_AT_ONCE_PER_USER = 8
# A read that had to wait for one of those places waits this much longer. Sent back to back, even so few would keep a
# core of the API server busy.
BACKLOG_PAUSE_SECONDS = 0.025
LIVE_READ_SECONDS = 4.0
# The part of that time in which a Namespace is searched. The rest is for judging what was found.
SEARCH_SHARE = 0.625
# Only a tenant that asks for more than its share waits about this long for a turn. Its request is then shed.
TURN_SECONDS = 2.0

MAX_FINDINGS_LISTED = 100
MAX_FINDING_LENGTH = 1000
# Past about 4,096 characters in all, the API server cuts warnings short and drops the rest.
MAX_WARNINGS_LENGTH = 4000
MAX_UID_LENGTH = 256
