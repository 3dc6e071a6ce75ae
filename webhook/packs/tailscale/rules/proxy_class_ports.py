"""The CRD takes any integer as a port. The operator then marks the class as not Ready, or cannot decode it at all.

Each item of `spec.staticEndpoints.nodePort.ports` must meet all of these:

- `port` is from 1 to 65535;
- `endPort` is absent, 0, or from `port` to 65535;
- it overlaps no other item;
- it lies inside the cluster's NodePort range, where Gatehouse knows that range.
"""

from collections.abc import Iterator
from functools import partial

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.tailscale.proxy_classes import MAX_PORT, PortSpan, port_items, valid_ranges
from webhook.packs.tailscale.resources import PROXY_CLASS
from webhook.syntax.text import quote


def rule(node_port_range: tuple[int, int] | None) -> Rule:
    return Rule(
        id="tailscale.proxy-class-ports",
        summary="Refuses static endpoint ports that are out of bounds, reversed or listed twice.",
        description=__doc__,
        resources=(PROXY_CLASS,),
        check=partial(_check, PortSpan(*node_port_range or (1, MAX_PORT))),
    )


def _check(usable: PortSpan, change: Change, _: World) -> Iterator[Finding]:
    items = port_items(change.new)
    for item in items:
        yield from _bounds(item, usable)
    yield from _overlaps(items)


def _bounds(item: Field, usable: PortSpan) -> Iterator[Finding]:
    ports = PortSpan.of(item)
    if ports.valid and usable.first <= ports.first and ports.last <= usable.last:
        return
    remedy = f"choose from {usable.first} to {usable.last}"
    if ports.valid:
        yield Finding(item.path, ports, f"{ports} is not inside the cluster's NodePort range", remedy)
    port, end_port = item["port"], item["endPort"]
    if not 1 <= ports.first <= MAX_PORT:
        yield port.finding(f"{quote(port.value)} is not a port" if port.present else "no port is given", remedy)
    if not 0 <= end_port.integer() <= MAX_PORT:
        yield end_port.finding(f"{quote(end_port.value)} is not a port", remedy)
    elif ports.last < ports.first <= MAX_PORT:
        message = f"the range ends at {ports.last}, before it starts at {ports.first}"
        yield Finding(end_port.path, ports, message, "swap port and endPort")


def _overlaps(items: list[Field]) -> Iterator[Finding]:
    furthest = PortSpan(0, 0)
    for ports, item in valid_ranges(items):
        if ports.first <= furthest.last:
            yield Finding(item.path, (ports, furthest), f"{ports} overlaps {furthest} of this class", "merge the two")
        if ports.last > furthest.last:
            furthest = ports
