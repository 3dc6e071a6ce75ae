"""Gives freed memory back to the system, which glibc does not do by itself for the middle of its heap."""

import ctypes
import sys
import time

_AT_MOST_EVERY_SECONDS = 0.005

_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
_trimmed_at = 0.0


def trim() -> None:
    global _trimmed_at
    if _malloc_trim and time.monotonic() - _trimmed_at > _AT_MOST_EVERY_SECONDS:
        _malloc_trim(0)
        _trimmed_at = time.monotonic()
