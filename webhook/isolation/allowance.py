"""Bounds the sum of what is kept of stored objects, so that no tenant fills a replica or crowds the others out."""

from collections import Counter
from collections.abc import Hashable

from webhook.isolation.limits import ALWAYS_KEPT_BYTES, RESERVED_BYTES_PER_NAMESPACE


class Allowance:
    """Half of `limit` goes to whoever comes first. The other half is for namespaces that keep little."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._total = 0
        self._by_namespace = Counter[str]()
        self._sizes: dict[tuple[str, Hashable], int] = {}

    def grants(self, key: tuple[str, Hashable], size: int) -> bool:
        """Whether `size` bytes may be kept in place of what was kept under `key`, which starts with its namespace."""
        self.release(key)
        if size <= ALWAYS_KEPT_BYTES:
            return True
        keeps_little = self._by_namespace[key[0]] + size <= RESERVED_BYTES_PER_NAMESPACE
        if self._total + size > (self._limit if keeps_little else self._limit // 2):
            return False
        self._sizes[key] = size
        self._total += size
        self._by_namespace[key[0]] += size
        return True

    def release(self, key: tuple[str, Hashable]) -> None:
        if size := self._sizes.pop(key, 0):
            self._total -= size
            self._by_namespace[key[0]] -= size
            if not self._by_namespace[key[0]]:
                del self._by_namespace[key[0]]
