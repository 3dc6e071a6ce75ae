"""Cuts off work that holds the event loop for too long."""

import signal
import sys
from collections.abc import Callable
from typing import TypeVar

from webhook.isolation.limits import CPU_SECONDS_IN_PLACE

T = TypeVar("T")


class OverBudget(BaseException):
    """Like `KeyboardInterrupt`, it passes the `except Exception` with which the engine contains a crashing rule."""


class Budget:
    """Counts CPU time and not time on the clock, so a busy node does not make ordinary work look costly."""

    def __init__(self) -> None:
        self._running = False
        signal.signal(signal.SIGPROF, self._interrupt)
        sys.unraisablehook = _report_unraisable

    def run(self, work: Callable[..., T], *arguments: object, tries: int = 1) -> T:
        """Raises `OverBudget` if no try ends in time. A first try may only have met a full garbage collection."""
        while True:
            try:
                return self._once(work, arguments)
            except OverBudget:
                if not (tries := tries - 1):
                    raise

    def _once(self, work: Callable[..., T], arguments: tuple[object, ...]) -> T:
        # The timer repeats, because Python ignores an exception that is raised while a finalizer runs.
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_IN_PLACE, CPU_SECONDS_IN_PLACE)
        try:
            self._running = True
            return work(*arguments)
        finally:
            self._running = False
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _interrupt(self, *_: object) -> None:
        # A signal can be delivered just after the work has ended.
        if self._running:
            raise OverBudget


def _report_unraisable(unraisable: "sys.UnraisableHookArgs") -> None:
    """An interruption that hit a finalizer is no fault, and its traceback would break the log's format."""
    if unraisable.exc_type is not OverBudget:
        sys.__unraisablehook__(unraisable)
