"""The limit on how deeply an object may nest, the same for a request and for a file."""

import gc

MAX_DEPTH = 256


def nests_too_deeply(value: object) -> bool:
    """Whether decoded JSON has anything below `MAX_DEPTH` levels of maps and lists."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        # Lists the members of every map and list in C. A walk in Python would cost more than parsing did.
        level = gc.get_referents(*level)
        if not level:
            return False
    return True
