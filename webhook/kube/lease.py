"""Leader election on a Lease.

The library's asyncio elector cannot create its Lease, compares wall clocks, and leaves a leader that is cut off
working for ever. Here each replica times the Lease on its own monotonic clock, and a leader stops after two thirds of
the duration without a renewal, well before anyone else may take over.
"""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime

import structlog

from webhook.engine.model import Key, Object
from webhook.engine.resources import LEASE
from webhook.kube.client import ApiError, Client

log = structlog.get_logger()


class Lease:
    def __init__(self, client: Client, key: Key, *, identity: str, duration: float) -> None:
        self._client = client
        self._key = key
        self._identity = identity
        self._duration = duration
        self._retry_period = min(2, duration * 2 / 15)
        self._held_until = 0.0
        self._seen: Object | None = None
        self._seen_at = 0.0

    @property
    def held(self) -> bool:
        """Reads the clock, so the answer is right even in a process that was frozen and whose timers are late."""
        return time.monotonic() < self._held_until

    async def run(self, lead: Callable[[], Coroutine[None, None, None]]) -> None:
        """Runs `lead` whenever the Lease is ours. When cancelled, ends `lead` and only then releases the Lease."""
        try:
            while True:
                while not await self._claim():
                    await asyncio.sleep(self._retry_period)
                log.info("became the leader", identity=self._identity)
                async with asyncio.TaskGroup() as tasks:
                    leading = tasks.create_task(lead())
                    await self._keep()
                    leading.cancel()
                log.warning("gave up leading, because the Lease could not be renewed")
        finally:
            if self.held:
                self._held_until = 0
                await self._release()

    async def _keep(self) -> None:
        while self.held:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._held_until - time.monotonic()):
                    await asyncio.sleep(self._retry_period)
                    await self._claim()

    async def _claim(self) -> bool:
        """Acquires or renews the Lease, unless another holds it."""
        # Counted from before the call: the others count from when they see its result, which is later.
        started = time.monotonic()
        try:
            stored = await self._client.get(LEASE, self._key)
            if stored is None:
                # The Lease may have been deleted while another replica leads. Waiting one round before creating it
                # lets that replica create it first.
                first_look = self._seen is None and not self.held
                if self._held_by_another(self._seen or {}) or first_look:
                    return False
                metadata = {"namespace": self._key.namespace, "name": self._key.name}
                await self._client.create(LEASE, {"metadata": metadata, "spec": self._claimed({})})
            elif self._held_by_another(stored.get("spec", {})):
                self._held_until = 0
                return False
            else:
                await self._client.update(LEASE, {**stored, "spec": self._claimed(stored.get("spec", {}))})
        except ApiError as error:
            if not error.is_conflict:
                log.warning("the Lease could not be claimed", error=str(error))
            return False
        self._seen, self._held_until = None, started + self._duration * 2 / 3
        return self.held

    def _held_by_another(self, spec: Object) -> bool:
        if spec != self._seen:
            self._seen, self._seen_at = spec, time.monotonic()
        expires = self._seen_at + float(spec.get("leaseDurationSeconds", self._duration))
        return spec.get("holderIdentity", "") not in ("", self._identity) and time.monotonic() < expires

    def _claimed(self, spec: Object) -> Object:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        if spec.get("holderIdentity") != self._identity:
            transitions = spec.get("leaseTransitions", -1) + 1
            spec = {"holderIdentity": self._identity, "acquireTime": now, "leaseTransitions": transitions}
        return {**spec, "renewTime": now, "leaseDurationSeconds": math.ceil(self._duration)}

    async def _release(self) -> None:
        try:
            async with asyncio.timeout(self._retry_period):
                stored = await self._client.get(LEASE, self._key)
                if stored and stored["spec"].get("holderIdentity") == self._identity:
                    await self._client.patch(LEASE, stored, {"spec": {"holderIdentity": None}})
        except (ApiError, TimeoutError) as error:
            log.warning("the Lease could not be released, and will expire", error=str(error))
