"""The loop: it hands out keys, and is told when to come again. It knows nothing of Kubernetes.

A key waits once however often it is woken, is worked on by one worker at a time, and backs off by itself.

Tenants, which are namespaces, take turns at the workers. A key may also name an upstream, such as the server that its
work waits for, and a tenant's upstreams take turns in the same way. Taking turns does not help once every worker is
stuck. So for each turn that has become slow, a tenant and upstream with nothing running may have a spare worker.
"""

import asyncio
import math
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from typing import NamedTuple

from webhook.engine.model import Key
from webhook.kube.pacing import backoff

SLOW_SECONDS = 0.25
MAX_SPARE_WORKERS = 256
_FIRST_RETRY_SECONDS = 0.2
_LONGEST_RETRY_SECONDS = 300


class Result(NamedTuple):
    """`Result()` is done. A failure is tried again with back-off, but not before `again_after` seconds."""

    again_after: float | None = None
    failed: bool = False
    longest_back_off: float = math.inf


class _Turn(NamedTuple):
    upstream: Hashable
    slow_at: float


class Loop:
    def __init__(self, reconcile: Callable[[Key], Awaitable[Result]]) -> None:
        self._reconcile = reconcile
        self._workers = 0
        # By tenant and upstream, each in the order of their turns.
        self._waiting: OrderedDict[str, OrderedDict[Hashable, deque[Key]]] = OrderedDict()
        self._wanted: set[Key] = set()
        self._active: dict[Key, _Turn] = {}
        self._upstreams: dict[Key, Hashable] = {}
        self._failures: dict[Key, int] = {}
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._changed = asyncio.Event()

    def wake(self, key: Key) -> None:
        """A key that is being worked on gets another turn afterwards, since the worker may have missed the change."""
        if key not in self._wanted:
            self._wanted.add(key)
            if key not in self._active:
                self._enqueue(key)

    def waits_for(self, key: Key, upstream: Hashable) -> bool:
        """Names the upstream of a key during its turn, where None is no upstream. Says whether the turn may go on.

        If that upstream is busy, the turn is to end at once, and the key is queued behind the others that wait for it.
        """
        if upstream is None:
            self._upstreams.pop(key, None)
            return True
        self._upstreams[key] = upstream
        if (turn := self._active[key]).upstream == upstream:
            return True
        if len(self._active) > self._workers and not self._deserves_a_spare()(key.namespace, upstream):
            self.wake(key)
            return False
        self._active[key] = turn._replace(upstream=upstream)
        self._changed.set()
        return True

    def is_failing(self, key: Key) -> bool:
        return key in self._failures

    async def run(self, *, workers: int) -> None:
        self._workers = workers
        try:
            async with asyncio.TaskGroup() as tasks:
                while True:
                    # Taken before the keys, so that a turn which becomes slow meanwhile is not missed.
                    now = time.monotonic()
                    while key := self._take_next(now):
                        tasks.create_task(self._work(key))
                    await self._until_a_change(now)
        finally:
            for timer in self._timers.values():
                timer.cancel()

    async def _until_a_change(self, now: float) -> None:
        self._changed.clear()
        next_slow = min(self._not_yet_slow(now), default=None) if self._waiting else None
        with suppress(TimeoutError):
            async with asyncio.timeout(next_slow and next_slow - now):
                await self._changed.wait()

    def _enqueue(self, key: Key) -> None:
        queues = self._waiting.setdefault(key.namespace, OrderedDict())
        queues.setdefault(self._upstreams.get(key), deque()).append(key)
        self._changed.set()

    def _take_next(self, now: float) -> Key | None:
        """Starts the turn of the next key that may have a worker."""
        queues = ((tenant, upstream) for tenant, upstreams in self._waiting.items() for upstream in upstreams)
        if (spares := len(self._active) - self._workers) >= 0:
            if spares >= MAX_SPARE_WORKERS or len(self._not_yet_slow(now)) >= self._workers:
                return None
            is_deserving = self._deserves_a_spare()
            queues = (each for each in queues if is_deserving(*each))
        if (chosen := next(queues, None)) is None:
            return None
        key = self._dequeue(*chosen)
        self._wanted.remove(key)
        if timer := self._timers.pop(key, None):
            timer.cancel()
        self._active[key] = _Turn(chosen[1], now + SLOW_SECONDS)
        return key

    def _dequeue(self, tenant: str, upstream: Hashable) -> Key:
        """Whatever has more keys waiting goes to the back."""
        queues = self._waiting.pop(tenant)
        queue = queues.pop(upstream)
        key = queue.popleft()
        if queue:
            queues[upstream] = queue
        if queues:
            self._waiting[tenant] = queues
        return key

    def _not_yet_slow(self, now: float) -> list[float]:
        return [turn.slow_at for turn in self._active.values() if turn.slow_at > now]

    def _deserves_a_spare(self) -> Callable[[str, Hashable], bool]:
        """One slow upstream that many tenants share must not take all the spare workers."""
        running = {(key.namespace, turn.upstream) for key, turn in self._active.items()}
        load = Counter(turn.upstream for turn in self._active.values() if turn.upstream is not None)
        return lambda tenant, upstream: (tenant, upstream) not in running and load[upstream] < 2 * self._workers

    async def _work(self, key: Key) -> None:
        result = await self._reconcile(key)
        del self._active[key]
        if (delay := self._delay(key, result)) is not None:
            self._timers[key] = asyncio.get_running_loop().call_later(delay, self.wake, key)
        if key in self._wanted:
            self._enqueue(key)
        self._changed.set()

    def _delay(self, key: Key, result: Result) -> float | None:
        if not result.failed:
            self._failures.pop(key, None)
            return result.again_after
        failures = self._failures[key] = self._failures.get(key, 0) + 1
        longest = min(result.longest_back_off, _LONGEST_RETRY_SECONDS)
        delay = backoff(failures, first=_FIRST_RETRY_SECONDS, longest=longest)
        return max(delay, min(result.again_after or 0, _LONGEST_RETRY_SECONDS))
