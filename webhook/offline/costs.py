"""Holds `check` and `audit` to what one object may cost in `serve`, so that all three give the same answer."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from webhook.engine.model import Finding
from webhook.engine.verdict import TOO_COSTLY
from webhook.isolation.budget import OverBudget, Watch

T = TypeVar("T")


class NotJudged(Exception):
    """`finding` says why, and stands in place of all others."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


def bounded(watch: Watch, step: Callable[..., T], *arguments: object) -> T:
    """Runs one step of the engine. Raises `NotJudged`."""
    try:
        return watch.run(step, *arguments)
    except OverBudget:
        _try_apart(partial(step, *arguments))
    # It has been shown to end. Doing it again here spares sending a result, and keeps what it loads on the way.
    return step(*arguments)


def _try_apart(work: Callable[[], object]) -> None:
    # Few runs get this far, and the module loads asyncio.
    from webhook.isolation.child import ChildFailed, TooCostly, try_in_a_child

    try:
        try_in_a_child(work)
    except TooCostly as limit:
        message, remedy = f"judging this object takes {limit}", "make it smaller, or split it into several"
        raise NotJudged(Finding((), None, message, remedy, rule=TOO_COSTLY, denies=True)) from None
    except ChildFailed as error:
        message = f"this large object could not be judged: {error}"
        raise NotJudged(Finding((), None, message, "try again", rule=TOO_COSTLY, error=error, crashed=True)) from None
