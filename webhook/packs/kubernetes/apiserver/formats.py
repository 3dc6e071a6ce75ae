"""OpenAPI's string formats as Kubernetes reads them, which is often more loosely than their standards."""

import ipaddress
import re
from collections.abc import Callable
from datetime import date
from email.utils import parseaddr
from functools import cache
from typing import Any

import re2

from webhook.syntax.durations import parse_duration
from webhook.syntax.text import quote

_HEX = "[0-9a-fA-F]"
_LETTER = r"a-zA-Z0-9$+<=>^`|~\x80-\U0010ffff"
_TIME = re.compile(r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:.[0-9]+)?(?:z|[+-][0-9]{2}:[0-9]{2})")
_DURATION_TERM = re.compile(r"(?<![0-9])([0-9]{1,18})\s*+([A-Za-zµ]+)")
# A unit's short names, the start of its long name, and its seconds.
_DURATION_UNITS = (
    (("ns",), "nano", 1e-9),
    (("us", "µs"), "micro", 1e-6),
    (("ms",), "milli", 1e-3),
    (("s",), "sec", 1),
    (("m",), "min", 60),
    (("h", "hr"), "hour", 3600),
    (("d",), "day", 86400),
    (("w", "wk"), "week", 7 * 86400),
)
_URL = re.compile(
    r"(?:(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*+):(?://(?:[^/?#]*@)?(?P<host>[^/?]*+))?|(?=/))(?P<path>[^?]*+)(?:\?.*)?"
)
_HOST = re.compile(r"(?:\[[^\]]*+\]|[^\x00-\x20\[\]\\^`{|}#:]*+)(?::[0-9]*+)?")
_NOT_IN_A_URL = re.compile(r"[\x00-\x1f\x7f]|^(?:[^:/]*+:)?/[^?]*%(?![0-9a-fA-F]{2})")


@cache
def go_regex(pattern: str) -> Any:
    """Unlike a pattern in a tenant's object, one in a CRD or a policy may be as large as Go allows."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise ValueError(f"{quote(pattern)} is not a regular expression") from error


def holds(name: str, text: str) -> bool:
    """True also for a format that Kubernetes does not know."""
    known = _FORMATS.get(name.replace("-", ""))
    return known is None or bool(known[0](text))


def remedy(name: str) -> str:
    return f"write it like {quote(_FORMATS[name.replace('-', '')][1])}"


def duration_seconds(text: str) -> float | None:
    """Besides Go's durations, the format takes any text that holds a number and a unit, such as `3 days`."""
    if (seconds := parse_duration(text)) is not None:
        return seconds
    terms = [
        int(number) * size
        for number, unit in _DURATION_TERM.findall(text.lower())
        for short, long, size in _DURATION_UNITS
        if unit in short or unit.startswith(long)
    ]
    return sum(terms) if terms else None


def is_request_uri(text: str) -> bool:
    """An absolute URL or an absolute path, as for Go's `url.ParseRequestURI`."""
    url = _URL.fullmatch(text)
    return text == "*" or bool(url and not _NOT_IN_A_URL.search(text) and _HOST.fullmatch(url["host"] or ""))


def _address(text: str, *, leading_zeros: bool) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        plain = re.sub(r"(?<![0-9a-fA-F])0+(?=[0-9a-fA-F])", "", text) if leading_zeros else text
        return None if "%" in text else ipaddress.ip_address(plain)
    except ValueError:
        return None


def _is_cidr(text: str) -> bool:
    host, _, length = text.partition("/")
    address = _address(host, leading_zeros=True)
    return bool(address is not None and re.fullmatch("[0-9]{1,9}", length) and int(length) <= address.max_prefixlen)


def _is_date(text: str) -> bool:
    try:
        # Go has a year 0, which is a leap year.
        return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", text) and date.fromisoformat(re.sub("^0000", "2000", text)))
    except ValueError:
        return False


def _is_date_time(text: str) -> bool:
    day, time, *_ = [*text.lower().split("t"), ""]
    return _is_date(day) and bool(_TIME.fullmatch(time))


def _is_hostname(text: str) -> bool:
    """A name without a dot may have a hyphen only as its second character."""
    label = f"[{_LETTER}](?:[-{_LETTER}]{{0,61}}[{_LETTER}])?"
    pattern = rf"[{_LETTER}]-?[{_LETTER}]{{0,62}}|(?:{label}\.)+[^\W\d_]{{2,63}}"
    sizes = [len(part.encode()) for part in text.split(".")]
    return len(text.encode()) <= 255 and max(sizes) <= 63 and bool(re.fullmatch(pattern, text))


def _is_email(text: str) -> bool:
    atoms = r"[^\s()<>\[\]:;@\\,.\"]++(?:\.[^\s()<>\[\]:;@\\,.\"]++)*+"
    address = parseaddr(text)[1] if "<" in text or "(" in text else text.strip()
    return bool(re.fullmatch(rf'(?:{atoms}|"[^"]++")@(?:{atoms}|\[[^\]]++\])', address))


def _like(pattern: str) -> Callable[[str], object]:
    return lambda text: re.fullmatch(pattern, text)


def _uuid(version: str = _HEX, variant: str = _HEX) -> Callable[[str], object]:
    return _like(f"{_HEX}{{8}}-?{_HEX}{{4}}-?{version}{_HEX}{{3}}-?{variant}{_HEX}{{3}}-?{_HEX}{{12}}")


_MAC = "|".join(
    f"{_HEX}{{{width}}}(?:(?:{mark}{_HEX}{{{width}}}){{{size * 2 // width - 1}}})"
    for mark, width in ((":", 2), ("-", 2), (r"\.", 4))
    for size in (6, 8, 20)
)
_BASE64 = "(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{4})"

# Each format's test, and an example.
_FORMATS: dict[str, tuple[Callable[[str], object], str]] = {
    "bsonobjectid": (_like(f"{_HEX}{{24}}"), "507f1f77bcf86cd799439011"),
    "byte": (_like(_BASE64), "YmFzZTY0"),
    "cidr": (_is_cidr, "10.0.0.0/24"),
    "date": (_is_date, "2030-01-31"),
    "datetime": (_is_date_time, "2030-01-31T12:00:00Z"),
    "duration": (lambda text: duration_seconds(text) is not None, "1h30m"),
    "email": (_is_email, "team@example.com"),
    "hexcolor": (_like(f"#?(?:{_HEX}{{3}}){{1,2}}"), "#00aaff"),
    "hostname": (_is_hostname, "db.example.com"),
    "ipv4": (lambda text: "." in text and _address(text, leading_zeros=True) is not None, "10.0.0.1"),
    "ipv6": (lambda text: ":" in text and _address(text, leading_zeros=False) is not None, "2001:db8::1"),
    "mac": (_like(_MAC), "02:00:5e:10:00:01"),
    "uri": (is_request_uri, "https://example.com/path"),
    "uuid": (_uuid(), "123e4567-e89b-42d3-a456-426614174000"),
    "uuid3": (_uuid("3"), "123e4567-e89b-32d3-a456-426614174000"),
    "uuid4": (_uuid("4", "[89abAB]"), "123e4567-e89b-42d3-a456-426614174000"),
    "uuid5": (_uuid("5", "[89abAB]"), "123e4567-e89b-52d3-a456-426614174000"),
}
