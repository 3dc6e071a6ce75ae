"""A work queue in which a key waits once, is worked on by one worker at a time, and backs off by itself."""

import asyncio
from collections.abc import Awaitable, Callable

from webhook.core.model import Key
from webhook.kube.pacing import backoff

_FIRST_RETRY_SECONDS = 0.2
_LONGEST_RETRY_SECONDS = 300


class WorkQueue:
    def __init__(self) -> None:
        self._ready: asyncio.Queue[Key] = asyncio.Queue()
        self._wanted: set[Key] = set()
        self._active: set[Key] = set()
        self._failures: dict[Key, int] = {}
        self._timers: dict[Key, asyncio.TimerHandle] = {}

    def add(self, key: Key) -> None:
        """A key that is being worked on gets another turn afterwards, since the worker may have missed the change."""
        if key not in self._wanted:
            self._wanted.add(key)
            if key not in self._active:
                self._ready.put_nowait(key)

    def add_after(self, key: Key, seconds: float) -> None:
        self._cancel_timer(key)
        self._timers[key] = asyncio.get_running_loop().call_later(seconds, self.add, key)

    def retry(self, key: Key, *, at_least: float = 0) -> None:
        failures = self._failures[key] = self._failures.get(key, 0) + 1
        delay = backoff(failures, first=_FIRST_RETRY_SECONDS, longest=_LONGEST_RETRY_SECONDS)
        self.add_after(key, max(delay, min(at_least, _LONGEST_RETRY_SECONDS)))

    def is_failing(self, key: Key) -> bool:
        return key in self._failures

    def succeeded(self, key: Key) -> None:
        self._failures.pop(key, None)

    async def run(self, work: Callable[[Key], Awaitable[None]], *, workers: int) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(workers):
                    tasks.create_task(self._work(work))
        finally:
            for key in list(self._timers):
                self._cancel_timer(key)

    async def _work(self, work: Callable[[Key], Awaitable[None]]) -> None:
        while True:
            key = await self._ready.get()
            self._wanted.remove(key)
            self._cancel_timer(key)
            self._active.add(key)
            try:
                await work(key)
            finally:
                self._active.remove(key)
                if key in self._wanted:
                    self._ready.put_nowait(key)
            # Work that needs no call never yields, and admission shares this event loop.
            await asyncio.sleep(0)

    def _cancel_timer(self, key: Key) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
