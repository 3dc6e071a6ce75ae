"""The functions that a template may call. The evaluator itself has `and` and `or`, which skip arguments."""

import base64
import binascii
import hashlib
import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote_plus

import msgspec

from webhook.syntax.go_templates.errors import RunError
from webhook.syntax.go_templates.values import Strings, Value, check_size, from_json, printed, quoted, text_of, to_json

# Go's `unicode.IsSpace`.
_BLANK = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_VERB = re.compile(rb"%(.?)", re.DOTALL)


def taking(function: Callable[..., Value], *types: Any) -> Callable[..., Value]:
    """Go converts no argument, while Python would accept many of the wrong type."""

    def checked(*arguments: Value) -> Value:
        if tuple(map(type, arguments)) != types:
            raise TypeError
        return function(*arguments)

    return checked


def _equals(first: Value, second: Value, *more: Value) -> bool:
    if isinstance(first, list | dict) or (type(first) is not type(second) and None not in (first, second)):
        raise TypeError
    return first == second or (bool(more) and _equals(first, *more))


def _compare(holds: Callable[[Any, Any], bool], first: Value, second: Value) -> bool:
    if type(first) is not type(second) or type(first) not in (bytes, int, float):
        raise TypeError
    return holds(first, second)


def _index(value: Value, *steps: Value) -> Value:
    for step in steps:
        if isinstance(value, dict) and isinstance(step, bytes):
            value = value.get(step, b"" if isinstance(value, Strings) else None)
        elif isinstance(value, list | bytes) and type(step) is int:
            if not 0 <= step < len(value):
                raise RunError("the index is out of range")
            value = value[step]
        else:
            raise TypeError
    return value


def _print(*values: Value) -> bytes:
    """A space goes between two values of which neither is a string."""
    pairs = zip((b"", *values), values, strict=False)
    return b"".join((b"" if bytes in (type(before), type(each)) else b" ") + printed(each) for before, each in pairs)


def _printf(pattern: bytes, *values: Value) -> bytes:
    remaining = list(values)

    def formatted(verb: re.Match[bytes]) -> bytes:
        if verb[1] == b"%":
            return b"%"
        if verb[1] not in (b"s", b"v", b"d", b"q"):
            raise RunError("only %s, %v, %d and %q are supported, with no flag or width")
        match verb[1], remaining[:1]:
            case (b"v", [_]) | (b"s", [bytes()]) | (b"d", [int()]):
                return printed(remaining.pop(0))
            case b"q", [bytes()]:
                return quoted(printed(remaining.pop(0)))
        raise TypeError

    result = _VERB.sub(formatted, pattern)
    if remaining:
        raise TypeError
    return result


def _b64dec(value: bytes) -> bytes:
    try:
        return base64.b64decode(value.translate(None, b"\r\n"), validate=True)
    except binascii.Error:
        raise RunError("the value is not base64") from None


def _recase(change: Callable[[str], str], value: bytes) -> bytes:
    """Go maps one letter to one, where Python would make "SS" of a sharp s."""
    return "".join(changed if len(changed := change(each)) == 1 else each for each in text_of(value)).encode()


def _trim(characters: str, value: bytes) -> bytes:
    return value.decode(errors="surrogateescape").strip(characters).encode(errors="surrogateescape")


def _replace(old: bytes, new: bytes, value: bytes) -> bytes:
    check_size(len(value) + value.count(old) * (len(new) - len(old)))
    return value.replace(old, new) if old else text_of(value).replace("", text_of(new)).encode()


def _indent(width: int, value: bytes) -> bytes:
    check_size(width)
    return b" " * width + _replace(b"\n", b"\n" + b" " * width, value)


def _split(separator: bytes, value: bytes) -> Value:
    return list(value.split(separator)) if separator else [each.encode() for each in text_of(value)]


def _join(separator: Value, joined: Value) -> bytes:
    """Anything but a list counts as a list of one."""
    if not isinstance(separator, bytes):
        raise TypeError
    values = joined if isinstance(joined, list) else [joined]
    check_size(len(separator) * (len(values) - 1))
    return separator.join(printed(each) for each in values if each is not None)


def _dict(*values: Value) -> Value:
    return dict(zip(map(printed, values[::2]), (*values[1::2], b""), strict=False))


def _to_json(value: Value, *, escape_html: bool = True) -> bytes:
    json = msgspec.json.encode(to_json(value), order="sorted")
    for character in "\u2028\u2029" + ("<>&" if escape_html else ""):
        json = json.replace(character.encode(), b"\\u%04x" % ord(character))
    return json


def _from_json(json: bytes) -> Value:
    try:
        decoded = msgspec.json.decode(json)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise RunError("the value is not JSON") from None
    return from_json(decoded)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "not": operator.not_,
    "eq": _equals,
    "ne": lambda first, second: not _equals(first, second),
    "lt": partial(_compare, operator.lt),
    "le": partial(_compare, operator.le),
    "gt": partial(_compare, operator.gt),
    "ge": partial(_compare, operator.ge),
    "len": len,
    "index": _index,
    "print": _print,
    "printf": _printf,
    "urlquery": lambda *values: quote_plus(_print(*values)).encode(),
    "b64enc": taking(base64.b64encode, bytes),
    "b64dec": taking(_b64dec, bytes),
    "sha256sum": taking(lambda value: hashlib.sha256(value).hexdigest().encode(), bytes),
    "upper": taking(partial(_recase, str.upper), bytes),
    "lower": taking(partial(_recase, str.lower), bytes),
    "trim": taking(partial(_trim, _BLANK), bytes),
    "trimAll": taking(lambda characters, value: _trim(text_of(characters), value), bytes, bytes),
    "trimPrefix": taking(lambda prefix, value: value.removeprefix(prefix), bytes, bytes),
    "trimSuffix": taking(lambda suffix, value: value.removesuffix(suffix), bytes, bytes),
    "contains": taking(lambda part, value: part in value, bytes, bytes),
    "hasPrefix": taking(lambda prefix, value: value.startswith(prefix), bytes, bytes),
    "hasSuffix": taking(lambda suffix, value: value.endswith(suffix), bytes, bytes),
    "replace": taking(_replace, bytes, bytes, bytes),
    "indent": taking(_indent, int, bytes),
    "nindent": taking(lambda width, value: b"\n" + _indent(width, value), int, bytes),
    "quote": lambda *values: b" ".join(quoted(printed(each)) for each in values if each is not None),
    "squote": lambda *values: b" ".join(b"'%s'" % printed(each) for each in values if each is not None),
    "default": lambda fallback, value=None: value or fallback,
    "toString": printed,
    "list": lambda *values: list(values),
    "dict": _dict,
    "splitList": taking(_split, bytes, bytes),
    "join": _join,
    "toJson": _to_json,
    "toRawJson": partial(_to_json, escape_html=False),
    "fromJson": taking(_from_json, bytes),
}
