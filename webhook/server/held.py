"""Bounds the request bodies that are in memory while other requests run, so that no tenant can use up the room."""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from webhook.isolation.turns import Tenant
from webhook.server.limits import (
    ALWAYS_HELD_BYTES,
    MAX_HELD_BYTES,
    MAX_HELD_BYTES_PER_NAMESPACE,
    MAX_HELD_BYTES_PER_USER,
    MIB,
)


class NoRoom(Exception):
    pass


class HeldBodies:
    def __init__(self) -> None:
        self._bytes = Counter[Hashable]()

    @contextmanager
    def holding(self, tenant: Tenant, size: int) -> Iterator[None]:
        namespace, user = tenant.accounts
        limits = {
            namespace: (MAX_HELD_BYTES_PER_NAMESPACE, "this namespace's requests"),
            user: (MAX_HELD_BYTES_PER_USER, "this user's requests"),
            None: (MAX_HELD_BYTES, "requests"),
        }
        for account, (limit, whose) in limits.items():
            if size > ALWAYS_HELD_BYTES and self._bytes[account] + size > limit:
                raise NoRoom(f"more than {limit // MIB} MiB of {whose} are under way")
        for account in limits:
            self._bytes[account] += size
        try:
            yield
        finally:
            for account in limits:
                self._bytes[account] -= size
                if not self._bytes[account]:
                    del self._bytes[account]
