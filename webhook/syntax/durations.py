"""Durations as Go's `time.ParseDuration` reads them, which is how Kubernetes objects and flags spell them."""

import re

_SECOND = 10**9
_NANOSECONDS = {
    "ns": 1,
    "us": 10**3,
    "\N{MICRO SIGN}s": 10**3,
    "\N{GREEK SMALL LETTER MU}s": 10**3,
    "ms": 10**6,
    "s": _SECOND,
    "m": 60 * _SECOND,
    "h": 3600 * _SECOND,
}
_TERM = re.compile(r"([0-9]*+)(?:\.([0-9]*+))?+([^0-9.]++)")
_MAX_DIGITS = 19


def parse_duration(text: str) -> float | None:
    """The seconds in a duration such as `1h30m`, or None where Go would refuse it."""
    negative = text.startswith("-")
    terms = text[1:] if text.startswith(("-", "+")) else text
    if terms == "0":
        return 0.0
    total = position = 0
    while position < len(terms):
        term = _TERM.match(terms, position)
        if term is None or not (term[1] or term[2]) or term[3] not in _NANOSECONDS:
            return None
        whole, fraction = term[1].lstrip("0"), (term[2] or "")[:_MAX_DIGITS]
        if len(whole) > _MAX_DIGITS:
            return None
        total += int(whole + fraction or "0") * _NANOSECONDS[term[3]] // 10 ** len(fraction)
        position = term.end()
    if not terms or total >= 2**63 + negative:
        return None
    return (-total if negative else total) / _SECOND
