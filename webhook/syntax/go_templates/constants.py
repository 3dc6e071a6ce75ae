"""The values of Go's string, character and number literals."""

import math
import re

from webhook.syntax.go_templates.errors import TemplateSyntaxError
from webhook.syntax.text import quote

_ESCAPE = re.compile(r"\\(?:([0-3][0-7]{2})|x([0-9A-Fa-f]{2})|(u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8})|.)")
_NAMED_ESCAPES = {"a": 7, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "\\": 92}

_INTEGER = re.compile(
    r"[-+]?(?:(?P<decimal>0|[1-9](?:_?[0-9]){0,19})|(?P<octal>0(?:_?[0-7])++)"
    r"|0[xX](?:_?[0-9A-Fa-f])++|0[oO](?:_?[0-7])++|0[bB](?:_?[01])++)"
)
_HEX = "[0-9A-Fa-f](?:_?[0-9A-Fa-f])*+"
_HEX_FLOAT = re.compile(rf"[-+]?0[xX](?:_?{_HEX}(?:\.(?:{_HEX})?)?|\.{_HEX})[pP][-+]?[0-9](?:_?[0-9])*+")


def as_bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def string_value(literal: str, position: int) -> bytes:
    if literal[0] == "`":
        return as_bytes(literal[1:-1].replace("\r", ""))
    value, done = bytearray(), 1
    for escape in _ESCAPE.finditer(literal):
        code = _escaped(escape, '"', position)
        value += as_bytes(literal[done : escape.start()])
        value += chr(code).encode() if escape[3] else bytes([code])
        done = escape.end()
    return bytes(value + as_bytes(literal[done:-1]))


def character_value(literal: str, position: int) -> int:
    if len(literal) == 3:
        return ord(literal[1])
    if escape := _ESCAPE.fullmatch(literal, 1, len(literal) - 1):
        return _escaped(escape, "'", position)
    raise TemplateSyntaxError(position, "single quotes hold exactly one character", "put a string in double quotes")


def number_value(real: str, imaginary: str) -> int | float | complex | None:
    """None for a number that is malformed or too large. The second part is the `+2i` of `1+2i`."""
    if real.endswith("i") and not imaginary:
        real, imaginary = "0", real
    if imaginary:
        first, second = _float(real), _float(imaginary[:-1])
        return None if first is None or second is None or imaginary[-1] != "i" else complex(first, second)
    if integer := _INTEGER.fullmatch(real):
        value = int(real, 8 if integer["octal"] else 0)
        return value if -(2**63) <= value < (2**63 if real[0] == "+" else 2**64) else None
    return _float(real) if any(mark in real for mark in ".eEpP") else None


def _float(text: str) -> float | None:
    try:
        value = float.fromhex(text.replace("_", "")) if _HEX_FLOAT.fullmatch(text) else float(text)
    except (ValueError, OverflowError):
        return None
    return value if math.isfinite(value) else None


def _escaped(escape: re.Match[str], delimiter: str, position: int) -> int:
    octal, byte, character = escape.groups()
    if octal or byte:
        return int(octal, 8) if octal else int(byte, 16)
    letter = escape[0][1]
    if letter == delimiter or letter in _NAMED_ESCAPES:
        return _NAMED_ESCAPES.get(letter, ord(delimiter))
    if character and (code := int(character[1:], 16)) <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
        return code
    reason = f"a backslash before {quote(letter)} starts no valid escape"
    raise TemplateSyntaxError(position + escape.start(), reason, "double the backslash, or put the string in backticks")
