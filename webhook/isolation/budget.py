"""Cuts off work that holds the event loop for too long."""

import signal
import sys
from collections.abc import Callable
from typing import Self, TypeVar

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

    def run(
        self, work: Callable[..., T], *arguments: object, tries: int = 1, seconds: float = CPU_SECONDS_IN_PLACE
    ) -> T:
        """Raises `OverBudget` if no try ends in time. A first try may only have met a full garbage collection."""
        for _ in range(tries):
            try:
                return self._once(work, arguments, seconds)
            except OverBudget:
                continue
        # A new exception, because the traceback of the other would keep all that the work had built.
        raise OverBudget

    def _once(self, work: Callable[..., T], arguments: tuple[object, ...], seconds: float) -> T:
        # The timer repeats, because Python ignores an exception that is raised while a finalizer runs.
        signal.setitimer(signal.ITIMER_PROF, seconds, seconds)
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


class Watch:
    """A budget for many small pieces of work in a row. One timer serves them all, so a piece costs no system call."""

    def __init__(self) -> None:
        # How often the timer has fired during the piece that is running.
        self._ticks: int | None = None

    def __enter__(self) -> Self:
        sys.unraisablehook = _report_unraisable
        signal.signal(signal.SIGPROF, self._tick)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_IN_PLACE, CPU_SECONDS_IN_PLACE)
        return self

    def __exit__(self, *_: object) -> None:
        signal.setitimer(signal.ITIMER_PROF, 0)

    def run(self, work: Callable[..., T], *arguments: object) -> T:
        """Raises `OverBudget` at the third tick. The first may come at once, and a garbage collection adds one."""
        try:
            self._ticks = 0
            return work(*arguments)
        finally:
            self._ticks = None

    def _tick(self, *_: object) -> None:
        if self._ticks is not None:
            self._ticks += 1
            if self._ticks >= 3:
                raise OverBudget
