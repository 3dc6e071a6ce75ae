"""Back-off and rate limiting."""

import asyncio
import random
import time
from collections.abc import Mapping

_LONGEST_RETRY_AFTER = 300


def backoff(failures: int, *, first: float, longest: float) -> float:
    """Doubles with each failure. The jitter keeps replicas from retrying in step."""
    return min(first * 2.0 ** min(failures - 1, 30), longest) * random.uniform(0.75, 1)


class RateLimit:
    """A token bucket. Callers are served in the order in which they came."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._per_second = per_second
        self._burst = burst
        self._tokens = float(burst)
        self._counted_at = time.monotonic()

    async def wait(self) -> None:
        now = time.monotonic()
        self._tokens = min(self._burst, self._tokens + (now - self._counted_at) * self._per_second) - 1
        self._counted_at = now
        if self._tokens < 0:
            await asyncio.sleep(-self._tokens / self._per_second)


def retry_after(headers: Mapping[str, str]) -> int | None:
    """The seconds that an answer's Retry-After asks for, up to five minutes. Like client-go, it reads no dates."""
    seconds = headers.get("Retry-After", "").strip()
    return min(int(seconds[:9]), _LONGEST_RETRY_AFTER) if seconds.isdecimal() else None
