"""Two ProxyClasses cannot hand out the same node port, so a class that asks for ports held by another is not Ready.

`spec.staticEndpoints.nodePort.ports` is compared with the ports of every other class that is Ready. Should two classes
that overlap both be Ready, the older one keeps the ports. The finding clears when the other class gives them up.
"""

from bisect import bisect_left
from collections.abc import Iterator

from webhook.engine.model import Change, Finding, metadata_text
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.tailscale.proxy_classes import (
    PROXY_CLASSES,
    PortSpan,
    ProxyClass,
    buckets,
    disjoint_ranges,
    is_ready,
    port_items,
)
from webhook.packs.tailscale.resources import PROXY_CLASS
from webhook.syntax.text import quote


def _check(change: Change, world: World) -> Iterator[Finding]:
    wanted = list(disjoint_ranges(port_items(change.new)))
    ranges = [ports for ports, _ in wanted]
    for holder in _holders(change, world, ranges):
        for held in holder.ports:
            index = bisect_left(ranges, held.first, key=lambda ports: ports.last)
            while index < len(ranges) and ranges[index].first <= held.last:
                ports, item = wanted[index]
                shared = PortSpan(max(ports.first, held.first), min(ports.last, held.last))
                message = f"ProxyClass {quote(holder.name)} holds {shared}, so this class cannot be Ready"
                yield Finding(item.path, (holder.name, shared), message, "choose other ports, or free them there")
                index += 1


def _holders(change: Change, world: World, ranges: list[PortSpan]) -> list[ProxyClass]:
    """The Ready classes with ports near these that take precedence over this one."""
    near = {other.name: other for term in buckets(ranges) for other in world.find(PROXY_CLASSES, term)}
    others = [near[name] for name in sorted(near) if name != change.name]
    # Only a stored class holds ports: a write makes a new generation, which is not Ready.
    if change.stored and is_ready(change.new):
        seniority = (metadata_text(change.new, "creationTimestamp"), change.name)
        return [other for other in others if (other.created, other.name) < seniority]
    return others


RULE = Rule(
    id="tailscale.proxy-class-port-conflict",
    summary="Warns when another ProxyClass holds the same static endpoint ports.",
    description=__doc__,
    resources=(PROXY_CLASS,),
    mode=Mode.WARN,
    needs=(PROXY_CLASSES,),
    blocks_readiness=True,
    check=_check,
)
