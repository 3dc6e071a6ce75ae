"""Users' regular expressions. RE2 has the syntax of Go's `regexp`, and matches in linear time."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import re2

MAX_PATTERN = 1024

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.max_mem = 256 * 1024
GROUP_REFERENCE = re.compile(r"\$(?:\$|(\w++)|\{(\w++)\})")


class _Compiled(NamedTuple):
    """A compiled pattern, or why Go refuses it. With neither, it is beyond our limits, and Go may well accept it."""

    regex: Any = None
    error: str = ""


def search(pattern: str, text: str) -> bool | None:
    """Whether the pattern matches anywhere in the text. None when it is malformed or too large to tell."""
    regex = _compile(pattern).regex if len(pattern) <= MAX_PATTERN else None
    return None if regex is None else regex.search(text.encode(errors="replace")) is not None


def syntax_error(pattern: str) -> str:
    """Why Go would refuse the pattern, if it is certain to."""
    return _compile(pattern).error if len(pattern) <= MAX_PATTERN else ""


def group_names(pattern: str) -> list[str] | None:
    """What a replacement may refer to: "0", "1" and so on, then the names. None where `search` cannot tell."""
    regex = _compile(pattern).regex if len(pattern) <= MAX_PATTERN else None
    return None if regex is None else [*map(str, range(regex.groups + 1)), *map(bytes.decode, regex.groupindex)]


def group_references(replacement: str) -> list[str]:
    """The groups that Go's `Expand` looks up. `$1_a` names `1_a`, `${1}_a` names `1`, and `$$` is a dollar sign."""
    return [bare or braced for bare, braced in GROUP_REFERENCE.findall(replacement) if bare or braced]


@lru_cache(maxsize=128)
def _compile(pattern: str) -> _Compiled:
    try:
        return _Compiled(re2.compile(pattern.encode(errors="replace"), _OPTIONS))
    except re2.error as error:
        # RE2 gives its reason only as text. What follows the colon is the user's own text, so it is left out.
        reason, _, culprit = error.args[0].decode(errors="replace").partition(": ")
        # Go knows more names of Unicode classes than RE2 does, such as \p{Letter}.
        is_uncertain = reason.startswith("pattern too large") or culprit.startswith((r"\p{", r"\P{"))
        return _Compiled(error="" if is_uncertain else reason)
