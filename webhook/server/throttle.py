"""Bounds a kind of log record that tenants can cause at will."""

import time
from collections import Counter
from collections.abc import Callable, Hashable

WINDOW_SECONDS = 10
MAX_PER_WINDOW = 50
# So that one controller in a loop does not hide every other writer.
MAX_PER_CAUSE = 5


class Throttle:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._window_ends = 0.0
        self._logged: Counter[Hashable] = Counter()
        self._skipped = 0

    def admit(self, cause: Hashable) -> int | None:
        """None if the record is to be skipped, and else how many were skipped since the last one."""
        if (now := self._clock()) >= self._window_ends:
            self._window_ends = now + WINDOW_SECONDS
            self._logged.clear()
        if self._logged[cause] >= MAX_PER_CAUSE or self._logged.total() >= MAX_PER_WINDOW:
            self._skipped += 1
            return None
        self._logged[cause] += 1
        skipped, self._skipped = self._skipped, 0
        return skipped
