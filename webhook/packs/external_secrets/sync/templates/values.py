"""What a template computes with, and how Go prints it."""

from decimal import Decimal
from typing import TypeAlias

from webhook.packs.external_secrets.sync.errors import Failure

Value: TypeAlias = "bytes | bool | int | float | list[Value] | dict[bytes, Value] | None"

# No Secret can hold more.
MAX_BYTES = 1024 * 1024

_NAMED_ESCAPES = dict(zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True))


class Strings(dict[bytes, Value]):
    """Go's `map[string]string`, in which `index` finds an empty string under a missing key."""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Failure("the output would be larger than 1 MiB")


def printed(value: Value) -> bytes:
    """Go's `%v`."""
    match value:
        case bytes():
            return value
        case bool() | int():
            return str(value).lower().encode()
        case float():
            return _float(value).encode()
        case list():
            return b"[%s]" % b" ".join(map(printed, value))
        case dict():
            return b"map[%s]" % b" ".join(b"%s:%s" % (key, printed(value[key])) for key in sorted(value))
    raise Failure("there is no value to print")


def quoted(value: bytes) -> bytes:
    """Go's `%q`."""
    return b'"%s"' % "".join(map(_escaped, value.decode(errors="surrogateescape"))).encode()


def _escaped(character: str) -> str:
    code = ord(character)
    if character in _NAMED_ESCAPES:
        return f"\\{_NAMED_ESCAPES[character]}"
    if character.isprintable():
        return character
    # The decoder has put a surrogate in place of each byte that is not UTF-8.
    if code < 0x80 or 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code & 0xFF:02x}"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def _float(number: float) -> str:
    exact = Decimal(repr(number)).normalize()
    if -4 <= exact.adjusted() < 6:
        return format(exact, "f")
    return f"{exact.scaleb(-exact.adjusted()):f}e{exact.adjusted():+03d}"
