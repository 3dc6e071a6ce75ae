"""Holds `check` and `audit` to what one object may cost in `serve`, so that all three give the same answer."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from webhook.engine.engine import Engine
from webhook.engine.model import Change
from webhook.engine.rule import Stage
from webhook.engine.verdict import TOO_COSTLY, Judged, Severity, Verdict, too_costly
from webhook.engine.world import World
from webhook.isolation.budget import OverBudget, Watch
from webhook.isolation.limits import ChildFailed, TooCostly

T = TypeVar("T")


def judge_within_limits(
    engine: Engine, change: Change, world: World, stages: frozenset[Stage], watch: Watch
) -> Verdict:
    try:
        return engine.judge(change, world, stages, partial(_bounded, watch))
    except TooCostly as limit:
        return Verdict(change, (), [too_costly(limit)])
    except ChildFailed as error:
        message = f"this large object could not be judged: {error}"
        failure = Judged((), None, message, "try again", error=error, rule=TOO_COSTLY, severity=Severity.UNEVALUATED)
        return Verdict(change, (), [failure])


def _bounded(watch: Watch, step: Callable[..., T], /, *arguments: object) -> T:
    try:
        return watch.run(step, *arguments)
    except OverBudget:
        # Few runs get this far, and the module loads asyncio.
        from webhook.isolation.child import try_in_a_child

        try_in_a_child(partial(step, *arguments))
    # It has been shown to end. Doing it again here spares sending a result, and keeps what it loads on the way.
    return step(*arguments)
