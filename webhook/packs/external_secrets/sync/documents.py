"""Values that hold JSON: written as Go writes them, and read with a part of GJSON's paths."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec

from webhook.packs.external_secrets.sync.errors import Failure
from webhook.syntax.text import quote

Data = dict[str, bytes]

_STEP = re.compile(r"(?:\\.|[^.\\])+", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
# GJSON reads "@" as a modifier only at the start of a step, and only before one of these names.
_MODIFIERS = "dig|flatten|fromstr|group|join|keys|pretty|reverse|this|tostr|ugly|valid|values"
_QUERY = re.compile(rf"[#*?|]|^[\[{{!]|\.[\[{{!.]|(?:^|\.)@(?:{_MODIFIERS})(?:$|[.:])")


def decode_text(value: bytes) -> str:
    """Go would put U+FFFD in place of each byte that is not UTF-8, and so destroy the value."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        raise Failure("a binary value cannot be treated as text: encode it first, as b64enc does") from None


def encode(value: object, *, escape_html: bool = False) -> bytes:
    json = msgspec.json.encode(value, order="sorted")
    for character in "\u2028\u2029" + ("<>&" if escape_html else ""):
        json = json.replace(character.encode(), b"\\u%04x" % ord(character))
    return json


def encode_data(data: Mapping[str, bytes]) -> bytes:
    return encode({key: decode_text(value) for key, value in data.items()})


def decode(json: bytes) -> Any:
    try:
        return msgspec.json.decode(json)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise Failure("the value is not JSON") from None


def fields(json: bytes) -> Data:
    """The JSON of each field of an object."""
    try:
        return {key: bytes(raw) for key, raw in msgspec.json.decode(json, type=dict[str, msgspec.Raw]).items()}
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise Failure("the value is not a JSON object") from None


def bare(json: bytes) -> bytes:
    """A JSON value as a Secret holds it: a string has no quotes, null is empty, and a number has no exponent."""
    match None if json.startswith((b"{", b"[")) else decode(json):
        case str(text):
            return text.encode()
        case float(number):
            return format(Decimal(repr(number)).normalize(), "f").encode()
    return b"" if json == b"null" else json


def bare_fields(json: bytes) -> Data:
    return {key: bare(value) for key, value in fields(json).items()}


def property_of(json: bytes, path: str) -> bytes | None:
    r"""The value at a path such as `servers.0.host` or `tls\.crt`, or None."""
    if _QUERY.search(_ESCAPE.sub("_", path)):
        raise Failure(f"the property {quote(path)} is a GJSON query, which is not supported: use keys and indexes")
    for step in _STEP.findall(path):
        if (found := _children(json).get(_ESCAPE.sub(r"\1", step))) is None:
            return None
        json = found
    return bare(json)


def _children(json: bytes) -> Data:
    if json.lstrip().startswith(b"{"):
        return fields(json)
    if json.lstrip().startswith(b"["):
        decode(json)
        return {str(index): bytes(raw) for index, raw in enumerate(msgspec.json.decode(json, type=list[msgspec.Raw]))}
    return {}
