"""The loop: it hands out keys, and is told when to come again. It knows nothing of Kubernetes.

A key waits once however often it is woken, is worked on by one worker at a time, and backs off by itself.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from webhook.engine.model import Key
from webhook.kube.pacing import backoff

_FIRST_RETRY_SECONDS = 0.2
_LONGEST_RETRY_SECONDS = 300


class Result(NamedTuple):
    """`Result()` is done. A failure is tried again with back-off, but not before `again_after` seconds."""

    again_after: float | None = None
    failed: bool = False
    longest_back_off: float = math.inf


class Loop:
    def __init__(self, reconcile: Callable[[Key], Awaitable[Result]]) -> None:
        self._reconcile = reconcile
        self._ready: asyncio.Queue[Key] = asyncio.Queue()
        self._wanted: set[Key] = set()
        self._active: set[Key] = set()
        self._failures: dict[Key, int] = {}
        self._timers: dict[Key, asyncio.TimerHandle] = {}

    def wake(self, key: Key) -> None:
        """A key that is being worked on gets another turn afterwards, since the worker may have missed the change."""
        if key not in self._wanted:
            self._wanted.add(key)
            if key not in self._active:
                self._ready.put_nowait(key)

    def is_failing(self, key: Key) -> bool:
        return key in self._failures

    async def drained(self) -> None:
        """Returns once no key is waiting for a worker or being worked on."""
        await self._ready.join()

    async def run(self, *, workers: int) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(workers):
                    tasks.create_task(self._work())
        finally:
            for timer in self._timers.values():
                timer.cancel()

    async def _work(self) -> None:
        while True:
            key = await self._ready.get()
            self._wanted.remove(key)
            if timer := self._timers.pop(key, None):
                timer.cancel()
            self._active.add(key)
            result = await self._reconcile(key)
            self._active.remove(key)
            if (delay := self._delay(key, result)) is not None:
                self._timers[key] = asyncio.get_running_loop().call_later(delay, self.wake, key)
            if key in self._wanted:
                self._ready.put_nowait(key)
            self._ready.task_done()
            # A reconcile that makes no call never yields, and admission shares this event loop.
            await asyncio.sleep(0)

    def _delay(self, key: Key, result: Result) -> float | None:
        if not result.failed:
            self._failures.pop(key, None)
            return result.again_after
        failures = self._failures[key] = self._failures.get(key, 0) + 1
        longest = min(result.longest_back_off, _LONGEST_RETRY_SECONDS)
        delay = backoff(failures, first=_FIRST_RETRY_SECONDS, longest=longest)
        return max(delay, min(result.again_after or 0, _LONGEST_RETRY_SECONDS))
