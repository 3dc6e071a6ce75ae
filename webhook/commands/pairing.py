"""Pairs the faults that a tree has with those that it had before a change."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def pair_off(
    news: Iterable[T], olds: Iterable[T], key: Callable[[T], object], excuses: Callable[[T, T], bool] = lambda *_: True
) -> tuple[list[T], list[T], list[T]]:
    """Gives the new ones that found a partner, those that did not, and the old ones that are left.

    Each new one takes the last old one with its key, if that old one `excuses` it.
    """
    supply: dict[object, list[T]] = defaultdict(list)
    for old in olds:
        supply[key(old)].append(old)
    paired, unpaired = [], []
    for new in news:
        if (found := supply[key(new)]) and excuses(found[-1], new):
            found.pop()
            paired.append(new)
        else:
            unpaired.append(new)
    return paired, unpaired, [old for left in supply.values() for old in left]
