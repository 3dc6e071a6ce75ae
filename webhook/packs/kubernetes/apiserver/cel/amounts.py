"""Kubernetes' CEL functions for quantities and semantic versions, which share their comparisons."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

_QUANTITY = re.compile(r"([-+]?)([0-9]{0,99})(?:\.([0-9]{0,99}))?(?:([KMGTPE])i|[eE]([-+]?[0-9]{1,3})|([numkMGTPE]?))")
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_NANO = 10**9
_MAX_INT = 2**63 - 1

_NUMBER = "0|[1-9][0-9]{0,18}"
_WORD = f"(?:{_NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_VERSION = re.compile(
    rf"(({_NUMBER})\.({_NUMBER})\.({_NUMBER})(?:-({_WORD}(?:\.{_WORD})*))?)(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?"
)


def parses(parse: Callable[..., object]) -> Callable[..., bool]:
    def test(*arguments: object) -> bool:
        try:
            parse(*arguments)
        except ValueError:
            return False
        return True

    return test


def _quantity(text: str) -> str:
    """A quantity is held as its number of billionths, which is as fine as Kubernetes counts."""
    if not text or not (parts := _QUANTITY.fullmatch(text)):
        raise ValueError("a string is not a quantity")
    sign, whole, fraction, binary, exponent, decimal = parts.groups("")
    amount = Fraction(f"{whole or 0}.{fraction or 0}")
    if binary:
        amount = min(amount * 1024 ** ("KMGTPE".index(binary) + 1), Fraction(_MAX_INT))
    else:
        amount *= Fraction(10) ** (int(exponent) if exponent else _DECIMAL[decimal])
    return str(math.ceil(amount * _NANO) * (-1 if sign == "-" else 1))


def _as_integer(quantity: str) -> int:
    whole, rest = divmod(int(quantity), _NANO)
    if rest or abs(whole) > _MAX_INT:
        raise ValueError("a quantity is not an integer")
    return whole


def _version(text: str, normalize: bool = False) -> str:
    if normalize:
        numbers, rest = re.split(r"(?=[-+])|$", text.removeprefix("v"), maxsplit=1)
        parts = [re.sub(r"^0+(?=.)", "", part) for part in numbers.split(".")]
        text = ".".join(parts + ["0"] * (0 if rest else 3 - len(parts))) + rest
    if not (version := _VERSION.fullmatch(text)):
        raise ValueError("a string is not a semantic version")
    return version[1]


def _rank(held: str) -> Any:
    if not (version := _VERSION.fullmatch(held)):
        return int(held)
    words = [(0, int(word)) if word.isdigit() else (1, word) for word in version[5].split(".")] if version[5] else []
    return int(version[2]), int(version[3]), int(version[4]), not words, words


def _compare(first: str, second: str) -> int:
    return int(_rank(first) > _rank(second)) - int(_rank(first) < _rank(second))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "quantity(string)": _quantity,
    "isQuantity(string)": parses(_quantity),
    "sign(string)": lambda quantity: _compare(quantity, "0"),
    "string.sign()": lambda quantity: _compare(quantity, "0"),
    "string.isInteger()": parses(_as_integer),
    "string.asInteger()": _as_integer,
    "string.asApproximateFloat()": lambda quantity: int(quantity) / _NANO,
    "string.add(string)": lambda first, second: str(int(first) + int(second)),
    "string.add(int)": lambda first, second: str(int(first) + second * _NANO),
    "string.sub(string)": lambda first, second: str(int(first) - int(second)),
    "string.sub(int)": lambda first, second: str(int(first) - second * _NANO),
    "semver(string)": _version,
    "semver(string, bool)": _version,
    "isSemver(string)": parses(_version),
    "isSemver(string, bool)": parses(_version),
    "string.major()": lambda version: _rank(version)[0],
    "string.minor()": lambda version: _rank(version)[1],
    "string.patch()": lambda version: _rank(version)[2],
    "string.compareTo(string)": _compare,
    "string.isGreaterThan(string)": lambda first, second: _compare(first, second) > 0,
    "string.isLessThan(string)": lambda first, second: _compare(first, second) < 0,
}
