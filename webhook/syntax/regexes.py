"""Users' regular expressions. RE2 has the syntax of Go's `regexp`, and matches in linear time."""

from functools import lru_cache
from typing import Any, NamedTuple

import re2

MAX_PATTERN = 1024

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True
_OPTIONS.max_mem = 256 * 1024


class _Compiled(NamedTuple):
    """With neither field set, the pattern is beyond our limits, and Go may well accept it."""

    regex: Any = None
    error: str = ""


def search(pattern: str, text: str) -> bool | None:
    """Whether the pattern matches anywhere in the text. None when it is malformed or too large to tell."""
    regex = _compile(pattern).regex if len(pattern) <= MAX_PATTERN else None
    return None if regex is None else regex.search(text.encode(errors="replace")) is not None


def syntax_error(pattern: str) -> str:
    """Why Go would refuse the pattern, if it is certain to."""
    return _compile(pattern).error if len(pattern) <= MAX_PATTERN else ""


@lru_cache(maxsize=128)
def _compile(pattern: str) -> _Compiled:
    try:
        return _Compiled(re2.compile(pattern.encode(errors="replace"), _OPTIONS))
    except re2.error as error:
        # What follows the colon is the user's text.
        reason = error.args[0].decode(errors="replace").partition(":")[0]
        return _Compiled(error="" if reason.startswith("pattern too large") else reason)
