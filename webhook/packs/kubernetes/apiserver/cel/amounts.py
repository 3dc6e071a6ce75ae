"""Kubernetes' CEL functions for quantities and semantic versions, which share their comparisons."""

import re
from collections.abc import Callable
from typing import Any

from webhook.syntax.quantities import MAX_INT, NANO, Quantity, parse_quantity

# A version is held as a string, and a quantity as a list.
_HELD_AS = ("string", "list")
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


def _held(quantity: Quantity) -> list[Any]:
    """Two quantities are equal if their amounts are, and yet only one of them may be an integer.

    So that fact is held as the difference between 0 and 0.0, which CEL's `==` does not see.
    """
    return [str(quantity.billionths), 0 if quantity.is_held_whole else 0.0]


def _quantity(held: list[Any] | int) -> Quantity:
    return Quantity(held * NANO, True) if isinstance(held, int) else Quantity(int(held[0]), isinstance(held[1], int))


def _as_integer(held: list[Any]) -> int:
    billionths, is_held_whole = _quantity(held)
    if not is_held_whole or abs(billionths) > MAX_INT * NANO:
        raise ValueError("a quantity is not an integer")
    return billionths // NANO


def _sum(first: list[Any], second: list[Any] | int, sign: int = 1) -> list[Any]:
    left, right = _quantity(first), _quantity(second)
    # Go keeps the form of the other side when one side is zero.
    deciding = [each for each in (left, right) if each.billionths] or [left]
    return _held(Quantity(left.billionths + sign * right.billionths, all(each.is_held_whole for each in deciding)))


def _version(text: str, normalize: bool = False) -> str:
    if normalize:
        numbers, rest = re.split(r"(?=[-+])|$", text.removeprefix("v"), maxsplit=1)
        parts = [re.sub(r"^0+(?=.)", "", part) for part in numbers.split(".")]
        text = ".".join(parts + ["0"] * (0 if rest else 3 - len(parts))) + rest
    if not (version := _VERSION.fullmatch(text)):
        raise ValueError("a string is not a semantic version")
    return version[1]


def _rank(held: str | list[Any]) -> Any:
    if isinstance(held, list):
        return _quantity(held).billionths
    if not (version := _VERSION.fullmatch(held)):
        raise ValueError("a string is not a semantic version")
    words = [(0, int(word)) if word.isdigit() else (1, word) for word in version[5].split(".")] if version[5] else []
    return int(version[2]), int(version[3]), int(version[4]), not words, words


def _compare(first: str | list[Any], second: str | list[Any]) -> int:
    return int(_rank(first) > _rank(second)) - int(_rank(first) < _rank(second))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "quantity(string)": lambda text: _held(parse_quantity(text)),
    "isQuantity(string)": parses(parse_quantity),
    "sign(list)": lambda quantity: _compare(quantity, ["0", 0]),
    "list.sign()": lambda quantity: _compare(quantity, ["0", 0]),
    "list.isInteger()": parses(_as_integer),
    "list.asInteger()": _as_integer,
    "list.asApproximateFloat()": lambda quantity: _rank(quantity) / NANO,
    **{f"list.add({other})": _sum for other in ("list", "int")},
    **{f"list.sub({other})": lambda first, second: _sum(first, second, -1) for other in ("list", "int")},
    "semver(string)": _version,
    "semver(string, bool)": _version,
    "isSemver(string)": parses(_version),
    "isSemver(string, bool)": parses(_version),
    "string.major()": lambda version: _rank(version)[0],
    "string.minor()": lambda version: _rank(version)[1],
    "string.patch()": lambda version: _rank(version)[2],
    **{f"{held}.compareTo({held})": _compare for held in _HELD_AS},
    **{f"{held}.isGreaterThan({held})": lambda first, second: _compare(first, second) > 0 for held in _HELD_AS},
    **{f"{held}.isLessThan({held})": lambda first, second: _compare(first, second) < 0 for held in _HELD_AS},
}
