"""What a scalar means to kubectl, which reads YAML with go-yaml v2 and then passes it through JSON.

PyYAML's own resolver differs: to it `y`, `1e3` and `089` are strings, `22:22` is a number and `2024-01-05` a date.
"""

import base64
import math
import re
import struct
from decimal import Decimal
from functools import lru_cache

from webhook.repo.limits import ParseError

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(["y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"], True),
    **dict.fromkeys(["n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"], False),
    **dict.fromkeys(["", "~", "null", "Null", "NULL"], None),
    **dict.fromkeys([".nan", ".NaN", ".NAN"], math.nan),
    **{sign + word: float(f"{sign}inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
_NUMBER_STARTS = frozenset("+-.0123456789")
# No more digits than 64 bits can need, so that converting them is never slow.
_INTEGER = re.compile(
    r"(?P<sign>[-+]?)(?:0[xX]0*(?P<hex>[0-9a-fA-F]{1,16})|0[bB]0*(?P<binary>[01]{1,64})"
    r"|0[oO]?0*(?P<octal>[0-7]{1,22})|(?P<decimal>0|[1-9][0-9]{0,19}))"
)
_BASES = {"hex": 16, "binary": 2, "octal": 8, "decimal": 10}
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]++)?")
# After a leading dot, an underscore counts only between two digits.
_FRACTION = re.compile(r"\.[0-9]++(?:_[0-9]++)*+(?:[eE][-+]?[0-9]++(?:_[0-9]++)*+)?")
_INT64 = range(-(2**63), 2**63)

_TAG_PREFIX = "tag:yaml.org,2002:"
_TAGGED_TYPES: dict[str, tuple[type, ...]] = {
    f"{_TAG_PREFIX}int": (int,),
    f"{_TAG_PREFIX}float": (int, float),
    f"{_TAG_PREFIX}bool": (bool,),
    f"{_TAG_PREFIX}null": (type(None),),
}
MERGE_TAG = f"{_TAG_PREFIX}merge"


# Most scalars are the same few keys, which then also share one string in memory.
@lru_cache(maxsize=4096)
def resolve(text: str) -> Scalar:
    """The meaning of a scalar that has neither quotes nor a tag."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _NUMBER_STARTS or (text[0] == "." and not _FRACTION.fullmatch(text)):
        return text
    digits = text.replace("_", "")
    # go-yaml also takes a binary number's sign after the prefix.
    if digits.startswith(("0b-", "0b+")):
        digits = f"{digits[2]}0b{digits[3:]}"
    if (match := _INTEGER.fullmatch(digits)) and match.lastgroup:
        integer = int(match["sign"] + match[match.lastgroup], _BASES[match.lastgroup])
        if integer in _INT64 or (not match["sign"] and integer < 2**64):
            return integer
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return number
    return text


def resolve_tagged(tag: str, text: str) -> Scalar:
    """A tag that go-yaml does not know makes a string."""
    if tag == f"{_TAG_PREFIX}binary":
        try:
            return base64.b64decode(text.replace("\n", ""), validate=True).decode(errors="replace")
        except ValueError:
            raise ParseError("a !!binary value is not base64") from None
    if tag not in _TAGGED_TYPES:
        return text
    value = resolve(text)
    if type(value) not in _TAGGED_TYPES[tag]:
        raise ParseError(f"a value does not fit its tag !!{tag.removeprefix(_TAG_PREFIX)}")
    return float(value) if isinstance(value, int) and tag == f"{_TAG_PREFIX}float" else value


def as_json_number(number: int | float) -> int | float:
    """A number as Go passes it on: a whole one is an integer if 64 bits hold it, and any other is a float."""
    if isinstance(number, int):
        return number if number in _INT64 else float(number)
    if not math.isfinite(number):
        raise ParseError("JSON has no infinite number and no NaN; quote the value")
    # Go writes a float's shortest digits and pads them with zeros, which is not always its exact value.
    if number.is_integer() and (whole := int(Decimal(repr(number)))) in _INT64:
        return whole
    return number


def as_key(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return _float_key(value)
    if isinstance(value, int) and int(value) in _INT64:
        return str(value).lower()
    if isinstance(value, dict | list):
        raise ParseError("a map or a list cannot be a key")
    raise ParseError("a key is null or too large a number; quote it")


def _float_key(number: float) -> str:
    """Go's `%g`, with the fewest digits that name the same 32-bit float."""
    single = _single(number)
    if not math.isfinite(single):
        return str(single).replace("inf", ".inf").replace("nan", ".nan")
    digits = next(count for count in range(1, 10) if _single(float(f"{single:.{count}g}")) == single)
    scientific = f"{single:.{digits - 1}e}"
    return f"{Decimal(scientific):f}" if -4 <= Decimal(scientific).adjusted() < 6 else scientific


def _single(number: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)
