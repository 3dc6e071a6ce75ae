"""What a template computes with, and how Go prints it."""

from decimal import Decimal
from typing import Any, TypeAlias

from webhook.syntax.go_templates.errors import RunError

Value: TypeAlias = "bytes | bool | int | float | list[Value] | dict[bytes, Value] | None"

# No Secret can hold more.
MAX_BYTES = 1024 * 1024

_NAMED_ESCAPES = dict(zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True))


class Strings(dict[bytes, Value]):
    """Go's `map[string]string`, in which `index` finds an empty string under a missing key."""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise RunError("the output would be larger than 1 MiB")


def text_of(value: bytes) -> str:
    """Go would put U+FFFD in place of each byte that is not UTF-8, and so destroy the value."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        raise RunError("a binary value cannot be treated as text: encode it first, as b64enc does") from None


def from_json(value: Any) -> Value:
    match value:
        case str():
            return value.encode()
        case list():
            return list(map(from_json, value))
        case dict():
            return {key.encode(): from_json(item) for key, item in value.items()}
        case bool() | None:
            return value
    # Go reads every number as a float.
    if isinstance(value, int) and abs(value) > 2**53:
        raise RunError("a number has more digits than Go would keep")
    return float(value)


def to_json(value: Value) -> object:
    match value:
        case bytes():
            return text_of(value)
        case float() if value.is_integer():
            return int(value)
        case list():
            return list(map(to_json, value))
        case dict():
            return {text_of(key): to_json(item) for key, item in value.items()}
    return value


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
    raise RunError("there is no value to print")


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
