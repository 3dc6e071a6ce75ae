"""Why a pass ends early.

Messages go into logs, Events and status. So they name fields, keys and objects, and never hold a value or any text that
another program sent, since that may quote one.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from webhook.isolation.lanes import Lanes
from webhook.isolation.limits import ChildFailed, TooCostly

T = TypeVar("T")


class Failure(Exception):
    pass


class NoSuchSecret(Failure):
    """The store is certain that it has no such secret.

    This can lead to data being deleted, so in any doubt raise a plain `Failure`.
    """


class MissingInCluster(Failure):
    """A Secret or a ConfigMap that is needed does not exist in our own cluster."""


class LeftInStore(Failure):
    """Something that was pushed cannot be deleted safely, and trying again would not change that."""


class Undecided(Failure):
    """A probe could not tell whether the store works."""


class TimedOut(Failure):
    pass


@contextmanager
def at(place: str) -> Iterator[None]:
    """Puts the place in front of the message of a failure."""
    try:
        yield
    except Failure as failure:
        raise type(failure)(f"{place}: {failure}") from None


async def bounded(lanes: Lanes, work: Callable[[], T]) -> T:
    """Does pure work whose cost a tenant decides, without holding up the other objects or the probes."""

    def attempt() -> T | Failure:
        try:
            return work()
        except Failure as failure:
            return failure
        except RecursionError:
            return Failure("the input is nested too deeply")

    try:
        result = await lanes.in_the_background(attempt)
    except TooCostly as limit:
        raise Failure(f"this takes {limit}") from None
    except ChildFailed as error:
        raise Failure(str(error)) from None
    if isinstance(result, Failure):
        raise result
    return result
