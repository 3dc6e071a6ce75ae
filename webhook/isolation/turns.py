"""Shares the event loop between tenants, however each slices its load.

Work runs at once while the loop has time to spare. Otherwise it waits, and whoever has lately used least goes first.
Work also earns the loop a rest, and a long piece a long one. Another tenant's call needs many rounds of the loop to
arrive and to be answered, and nobody knows whose it is before it has arrived.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from webhook.isolation.limits import CPU_SECONDS_IN_PLACE

T = TypeVar("T")

# Work may run for this long at a stretch, plus the piece that it has begun.
_STRETCH_SECONDS = 0.003
# For each second of a piece that ends well within its budget, and of one that does not.
_SHORT_REST, _LONG_REST = 0.5, 2
# A tenant that has used less than this part of what each waiting one has need not wait for the rest that they earned,
# unless the loop is already owed more than the second figure.
_CLEARLY_LESS, _MOST_OWED_SECONDS = 0.75, 0.06
_HALF_LIFE_SECONDS = 1
_NEGLIGIBLE_SECONDS = 0.0001


class Tenant(NamedTuple):
    """Both pay for a piece of work, so nobody gains from spreading a load over many users or many namespaces."""

    namespace: str
    user: str

    @classmethod
    def of_a_write(cls, namespace: str, user: str) -> "Tenant":
        """What a user writes outside every namespace counts as one namespace of that user's own."""
        return cls(namespace or f"of {user}", user or "nobody")

    @classmethod
    def of_stored_objects(cls, namespace: str) -> "Tenant":
        """Judging a team's stored objects does not count against its writes."""
        return cls(f"stored in {namespace}", "")

    @property
    def accounts(self) -> tuple[Hashable, Hashable]:
        return ("namespace", self.namespace), ("user", self.user)


class Turns:
    def __init__(self) -> None:
        self._waiting: dict[Tenant, dict[asyncio.Future[Any], tuple[Callable[[], Any], float]]] = {}
        self._used: dict[Hashable, float] = defaultdict(float)
        self._halved_at = time.monotonic()
        # When the loop will have had the rest that the work so far has earned it.
        self._rested_at = 0.0
        self._dispatcher: asyncio.Task[None] | None = None

    @property
    def is_free(self) -> bool:
        return not self._waiting and self._rested_at < time.monotonic() + _STRETCH_SECONDS

    def at_once(self, work: Callable[..., T], *arguments: object) -> T:
        """For when the loop `is_free`. Nobody is charged, since nobody waits."""
        started = time.monotonic()
        try:
            return work(*arguments)
        finally:
            self._note_work_since(started)

    async def run(self, tenant: Tenant, work: Callable[[], T], *, entails: float = 0) -> T:
        """`entails` is the time that the loop will spend elsewhere because of this work, such as on decrypting."""
        if self.is_free or self._may_go_ahead(tenant):
            return self._charged(tenant, work, entails)
        result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(tenant, {})[result] = work, entails
        if self._dispatcher is None or self._dispatcher.done():
            self._dispatcher = asyncio.create_task(self._dispatch())
        try:
            return await result
        finally:
            self._withdraw(tenant, result)

    def charge(self, tenant: Tenant, seconds: float) -> None:
        self._forget_the_past()
        for account in tenant.accounts:
            self._used[account] += seconds

    def used_by_namespace(self, tenant: Tenant) -> float:
        """Seconds of work, each of which counts half as much a second later."""
        self._forget_the_past()
        return self._used.get(tenant.accounts[0], 0)

    async def _dispatch(self) -> None:
        while self._waiting:
            # The first round brings uvloop's clock up to date. Without it the rest would count as over already.
            await asyncio.sleep(0)
            await asyncio.sleep(self._rested_at - time.monotonic())
            while self._waiting and self._rested_at < time.monotonic() + _STRETCH_SECONDS:
                self._serve(min(self._waiting, key=self._usage))

    def _serve(self, tenant: Tenant) -> None:
        result, (work, entails) = next(iter(self._waiting[tenant].items()))
        self._withdraw(tenant, result)
        if result.cancelled():
            return
        try:
            result.set_result(self._charged(tenant, work, entails))
        except BaseException as error:
            result.set_exception(error)

    def _may_go_ahead(self, tenant: Tenant) -> bool:
        least = min(map(self._usage, self._waiting), default=0)
        return self._usage(tenant) < _CLEARLY_LESS * least and self._rested_at < time.monotonic() + _MOST_OWED_SECONDS

    def _charged(self, tenant: Tenant, work: Callable[[], T], entails: float) -> T:
        started = time.monotonic()
        try:
            return work()
        finally:
            self.charge(tenant, self._note_work_since(started) + entails)
            self._rested_at += entails * (1 + _LONG_REST)

    def _withdraw(self, tenant: Tenant, result: asyncio.Future[Any]) -> None:
        if (queue := self._waiting.get(tenant, {})).pop(result, None) and not queue:
            del self._waiting[tenant]

    def _note_work_since(self, started: float) -> float:
        # Work that took far longer than its budget was waiting for a busy node, and has earned no rest for that.
        now = time.monotonic()
        seconds = min(now - started, 2.5 * CPU_SECONDS_IN_PLACE)
        rest = seconds * _SHORT_REST if seconds < 0.8 * CPU_SECONDS_IN_PLACE else seconds * _LONG_REST
        self._rested_at = max(self._rested_at, now - seconds) + seconds + rest
        return seconds

    def _usage(self, tenant: Tenant) -> float:
        return sum(self._used.get(account, 0) for account in tenant.accounts)

    def _forget_the_past(self) -> None:
        if (passed := time.monotonic() - self._halved_at) >= _HALF_LIFE_SECONDS:
            self._halved_at += passed
            factor = 0.5 ** (passed / _HALF_LIFE_SECONDS)
            counting = {account: used * factor for account, used in self._used.items() if used > _NEGLIGIBLE_SECONDS}
            self._used = defaultdict(float, counting)
