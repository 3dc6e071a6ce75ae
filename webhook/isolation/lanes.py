"""Shares the few child processes among tenants, so that none can take them all."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from webhook.engine.facts import Source
from webhook.isolation.budget import Budget, OverBudget
from webhook.isolation.child import in_a_child
from webhook.isolation.limits import MAX_CHILDREN, MAX_WAITING_PER_TENANT

T = TypeVar("T")

# All work that no caller waits for counts as one tenant's. No namespace or user has this name.
_BACKGROUND = "\0background"


class TenantIsBusy(Exception):
    pass


class Lanes:
    def __init__(self, sources: Iterable[Source[Any]]) -> None:
        self.budget = Budget()
        self._sources = tuple(sources)
        self._children = asyncio.Semaphore(MAX_CHILDREN)
        self._turns: dict[str, asyncio.Lock] = {}
        self._wanted: Counter[str] = Counter()

    async def apart(self, work: Callable[[], T], tenant: str) -> T:
        """Does the work in a child, at the tenant's turn. Raises `TenantIsBusy`, `TooCostly` or `ChildFailed`."""
        if tenant != _BACKGROUND and self._wanted[tenant] > MAX_WAITING_PER_TENANT:
            raise TenantIsBusy
        self._wanted[tenant] += 1
        try:
            async with self._turns.setdefault(tenant, asyncio.Lock()), self._children:
                return await in_a_child(work, self._sources)
        finally:
            self._wanted[tenant] -= 1
            if not self._wanted[tenant]:
                del self._wanted[tenant], self._turns[tenant]

    async def in_the_background(self, work: Callable[[], T]) -> T:
        """For work on a stored object: in place if it is cheap, and else apart."""
        try:
            return self.budget.run(work, tries=2)
        except OverBudget:
            return await self.apart(work, _BACKGROUND)
