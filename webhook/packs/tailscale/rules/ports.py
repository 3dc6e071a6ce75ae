"""The port ranges of a ProxyClass's static endpoints."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from webhook.engine.fields import Field
from webhook.engine.model import Object

MAX_PORT = 65535
_BUCKET_SIZE = 64


class PortRange(NamedTuple):
    first: int
    last: int

    @classmethod
    def of(cls, item: Field) -> "PortRange":
        first = item["port"].integer()
        return cls(first, item["endPort"].integer() or first)

    @property
    def valid(self) -> bool:
        return 1 <= self.first <= self.last <= MAX_PORT

    def __str__(self) -> str:
        return f"port {self.first}" if self.first == self.last else f"range {self.first}-{self.last}"


def port_items(proxy_class: Object) -> list[Field]:
    return Field(proxy_class)["spec"]["staticEndpoints"]["nodePort"]["ports"].items()


def valid_ranges(items: Iterable[Field]) -> list[tuple[PortRange, Field]]:
    """In order of port. A range that is not valid holds no port."""
    ranges = ((PortRange.of(item), item) for item in items)
    return sorted((each for each in ranges if each[0].valid), key=lambda each: each[0])


def disjoint_ranges(items: Iterable[Field]) -> Iterator[tuple[PortRange, Field]]:
    """The valid ranges, each without the ports of those before it, so there are never more ranges than ports."""
    reached = 0
    for ports, item in valid_ranges(items):
        if ports.last > reached:
            yield PortRange(max(ports.first, reached + 1), ports.last), item
            reached = ports.last


def buckets(ranges: Iterable[PortRange]) -> set[str]:
    """Index terms. Two ranges that overlap have at least one in common."""
    return {str(n) for first, last in ranges for n in range(first // _BUCKET_SIZE, last // _BUCKET_SIZE + 1)}
