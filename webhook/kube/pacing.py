"""How long to wait before trying again."""

import random
from collections.abc import Mapping

_LONGEST_RETRY_AFTER = 300


def backoff(failures: int, *, first: float, longest: float) -> float:
    """Doubles with each failure. The jitter keeps replicas from retrying in step."""
    return min(first * 2.0 ** min(failures - 1, 30), longest) * random.uniform(0.75, 1)


def retry_after(headers: Mapping[str, str]) -> int | None:
    """The seconds that an answer's Retry-After asks for, up to five minutes. Like client-go, it reads no dates."""
    seconds = headers.get("Retry-After", "").strip()
    return min(int(seconds[:9]), _LONGEST_RETRY_AFTER) if seconds.isdecimal() else None
