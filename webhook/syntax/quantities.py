"""Kubernetes' quantities, such as `500m` and `2Gi`."""

import math
import re
from fractions import Fraction
from typing import NamedTuple

NANO = 10**9
MAX_INT = 2**63 - 1

_QUANTITY = re.compile(r"([-+]?)([0-9]{0,99})(?:\.([0-9]{0,99}))?(?:([KMGTPE])i|[eE]([-+]?[0-9]{1,3})|([numkMGTPE]?))")
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_USUAL = re.compile(r"(0|[1-9][0-9]{0,11})(m|(\.[0-9]{1,2})?(k|[MGT]|[KMGT]i)?)|0\.[0-9]{3}")


class Quantity(NamedTuple):
    billionths: int
    # Whether Go holds it as a whole number, which depends on its spelling: it does for `1`, and not for `1000m`.
    is_held_whole: bool


def parse_quantity(text: str) -> Quantity:
    """Raises `ValueError`."""
    if not text or not (parts := _QUANTITY.fullmatch(text)):
        raise ValueError("a string is not a quantity")
    sign, whole, fraction, binary, exponent, decimal = parts.groups("")
    amount, digits = Fraction(f"{whole or 0}.{fraction or 0}"), len(whole.lstrip("0") or "0")
    if binary:
        power = "KMGTPE".index(binary) + 1
        amount = min(amount * 1024**power, Fraction(MAX_INT))
        is_held_whole = not fraction and digits + 3 * power <= 14
    else:
        power = int(exponent) if exponent else _DECIMAL[decimal]
        amount *= Fraction(10) ** power
        is_held_whole = power >= len(fraction) and digits + len(fraction) <= 18
    return Quantity(math.ceil(amount * NANO) * (-1 if sign == "-" else 1), is_held_whole)


def normalised(text: str) -> str | None:
    """As the API server writes it. None for an unusual spelling, which it may round, or keep as it is."""
    if not _USUAL.fullmatch(text):
        return None
    amount = Fraction(parse_quantity(text).billionths, NANO)
    units = {suffix: Fraction(10) ** power for suffix, power in _DECIMAL.items() if power >= -3}
    if text.endswith("i") and amount >= 1024 and amount.denominator == 1:
        units = {suffix: Fraction(1024**power) for power, suffix in enumerate(("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"))}
    if not 0 < amount < MAX_INT:
        return None if amount else "0"
    return next((f"{amount / unit}{suffix}" for suffix, unit in reversed(units.items()) if not amount % unit), None)
