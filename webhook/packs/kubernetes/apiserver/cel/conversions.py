"""The conversions to and from text in which Go, and so Kubernetes, differs from the library."""

import json
import math
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

_BOOLEANS = {
    **dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True),
    **dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False),
}
_DECIMAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?inf(inity)?|nan", re.IGNORECASE | re.ASCII)
_HEXADECIMAL = re.compile(r"[-+]?0[xX][0-9a-fA-F.]+[pP][-+]?[0-9]+")
_CLAUSE = re.compile(r"%(?:\.([0-9]{1,3}))?(.?)", re.DOTALL)
_RAISED_DIGITS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "+")


def _bool(text: str) -> bool:
    if text not in _BOOLEANS:
        raise ValueError("a string is not true or false")
    return _BOOLEANS[text]


def _digits(pattern: str) -> Callable[[str], str]:
    def checked(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError("a string is not an integer")
        return text

    return checked


def _double(text: str) -> float:
    if _HEXADECIMAL.fullmatch(text):
        return float.fromhex(text)
    if _NOT_FINITE.fullmatch(text) or (_DECIMAL.fullmatch(text) and math.isfinite(float(text))):
        return float(text)
    raise ValueError("a string is not a number")


def _format(template: str, arguments: list[Any]) -> str:
    pending = arguments[::-1]

    def fill(clause: re.Match[str]) -> str:
        if clause[0] == "%%":
            return "%"
        if not pending:
            raise ValueError("a format has too few arguments")
        return _formatted(pending.pop(), clause[2], int(clause[1] or 6))

    return _CLAUSE.sub(fill, template)


def _formatted(value: Any, verb: str, precision: int) -> str:
    match verb, value:
        case "s", _:
            return _as_text(value)
        case "b", int():
            return f"{value:b}"
        case (("d" | "o" | "x" | "X"), int()) if not isinstance(value, bool):
            return format(value, verb)
        case (("x" | "X"), (str() | bytes() | bytearray())):
            digits = (value.encode() if isinstance(value, str) else value).hex()
            return digits.upper() if verb == "X" else digits
        case "f", float():
            return f"{value:,.{precision}f}"
        case "e", float() if math.isfinite(value):
            # Go takes the precision of this verb for a width, and always gives six decimals.
            mantissa, _, exponent = f"{value:e}".partition("e")
            return f"{mantissa}\u00d710{exponent.translate(_RAISED_DIGITS)}".rjust(precision)
    raise ValueError("a format does not fit its argument")


def _as_text(value: Any) -> str:
    match value:
        case list():
            return f"[{', '.join(map(_as_item, value))}]"
        case dict():
            return "{" + ", ".join(sorted(f"{_as_item(key)}:{_as_item(each)}" for key, each in value.items())) + "}"
        case bytes() | bytearray():
            return value.decode()
        case float() if math.isfinite(value):
            shortest = Decimal(repr(value)).normalize()
            if -4 <= shortest.adjusted() < 6:
                return f"{shortest:f}"
            return f"{shortest.scaleb(-shortest.adjusted()):f}e{shortest.adjusted():+03}"
        case timedelta():
            return f"{Decimal(repr(value.total_seconds())).normalize():f}s"
        case datetime():
            return value.replace(tzinfo=None).isoformat(timespec="microseconds").rstrip("0").rstrip(".") + "Z"
    return value if isinstance(value, str) else json.dumps(value)


def _as_item(value: Any) -> str:
    """In a list or a map, a value is written as CEL would read it."""
    match value:
        case str():
            return json.dumps(value, ensure_ascii=False)
        case bytes() | bytearray():
            return f"b{_as_item(value.decode())}"
        case float():
            return f"{value:.6f}"
        case timedelta() | datetime():
            return f'{"duration" if isinstance(value, timedelta) else "timestamp"}("{_as_text(value)}")'
    return _as_text(value)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    # Each of these stands inside the library's own conversion, which gets every other value as it is.
    "boolAsGo(string)": _bool,
    "intAsGo(string)": _digits("[-+]?[0-9]+"),
    "uintAsGo(string)": _digits("[0-9]+"),
    "doubleAsGo(string)": _double,
    **{f"{name}AsGo(scalar)": lambda value: value for name in ("bool", "int", "uint", "double")},
    "intAsGo(timestamp)": lambda time: math.floor(time.replace(tzinfo=UTC).timestamp()),
    "intAsGo(duration)": lambda duration: duration // timedelta(microseconds=1) * 1000,
    "duration.millisecondsAsGo()": lambda duration: int(duration / timedelta(milliseconds=1)),
    "timestamp.millisecondsAsGo()": lambda time: time.microsecond // 1000,
    "string.formatAsGo(list)": _format,
}
