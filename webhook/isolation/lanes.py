"""Runs a tenant's work where it holds up nobody else: on the event loop at its turn, or in a child process."""

import asyncio
import gc
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from webhook.engine.world import Source
from webhook.isolation.budget import Budget, OverBudget
from webhook.isolation.child import in_a_child
from webhook.isolation.limits import HEAVY_SECONDS, MAX_CHILDREN
from webhook.isolation.turns import Tenant, Turns

T = TypeVar("T")


class NoTurn(Exception):
    """The work was not begun in time."""


class _MetACollection(Exception):
    """A full garbage collection alone can use up a budget. A second try then costs far less than a child."""


class Lanes:
    """A namespace has one child at a time. Heavy users of children share one, so the other is free for the rest."""

    def __init__(self, sources: Iterable[Source[Any]]) -> None:
        self.budget = Budget()
        self.turns = Turns()
        self._sources = tuple(sources)
        self._children = asyncio.Semaphore(MAX_CHILDREN)
        self._slow_lane = asyncio.Lock()
        self._one_at_a_time = WeakValueDictionary[str, asyncio.Lock]()
        self._namespaces_of_user = Counter[str]()

    async def in_place(self, work: Callable[[], T], tenant: Tenant, *, patience: float | None = None) -> T:
        """Raises `NoTurn` after waiting for `patience` seconds, or `OverBudget`."""
        try:
            async with asyncio.timeout(patience):
                with suppress(_MetACollection):
                    return await self.turns.run(tenant, partial(self._first_try, work))
                return await self.turns.run(tenant, partial(self.budget.run, work))
        except TimeoutError:
            raise NoTurn from None

    async def apart(self, work: Callable[[], T], tenant: Tenant, *, patience: float | None = None) -> T:
        """Raises `NoTurn` after waiting for `patience` seconds, `TooCostly` or `ChildFailed`."""
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(patience):
                    await held.enter_async_context(self._a_child_for(tenant))
            except TimeoutError:
                raise NoTurn from None
            started = time.monotonic()
            try:
                return await in_a_child(work, self._sources)
            finally:
                self.turns.charge(tenant, time.monotonic() - started)

    async def on_a_stored_object(self, work: Callable[[], T], namespace: str) -> T:
        """In place only. Raises `OverBudget` after two tries, since the first may have met a garbage collection."""
        tenant, one_try = Tenant.of_stored_objects(namespace), partial(self.budget.run, work)
        with suppress(OverBudget):
            return await self.turns.run(tenant, one_try)
        return await self.turns.run(tenant, one_try)

    async def in_the_background(self, work: Callable[[], T], namespace: str = "") -> T:
        """For work on a stored object: in place if it is cheap, and else apart."""
        try:
            return await self.on_a_stored_object(work, namespace)
        except OverBudget:
            return await self.apart(work, Tenant.of_stored_objects(namespace))

    def _first_try(self, work: Callable[[], T]) -> T:
        before = _full_collections()
        try:
            return self.budget.run(work)
        except OverBudget:
            if _full_collections() == before:
                raise
        raise _MetACollection

    @asynccontextmanager
    async def _a_child_for(self, tenant: Tenant) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            await held.enter_async_context(self._one_at_a_time.setdefault(tenant.namespace, asyncio.Lock()))
            self._namespaces_of_user[tenant.user] += 1
            held.callback(self._leave, tenant.user)
            if self._is_heavy(tenant):
                await held.enter_async_context(self._slow_lane)
            async with self._children:
                yield

    def _is_heavy(self, tenant: Tenant) -> bool:
        # Work without a user is on stored objects, and no caller waits for it.
        return (
            not tenant.user
            or self._namespaces_of_user[tenant.user] > MAX_CHILDREN
            or self.turns.used_by_namespace(tenant) > HEAVY_SECONDS
        )

    def _leave(self, user: str) -> None:
        self._namespaces_of_user -= Counter([user])


def _full_collections() -> int:
    collections: int = gc.get_stats()[-1]["collections"]
    return collections
