"""The CRD accepts routes that Tailscale refuses. The Connector then advertises none of its new routes.

Each item of `spec.subnetRouter.advertiseRoutes` and `spec.appConnector.routes` is an IPv4 or IPv6 prefix, and:

- has no leading zeros, and no bits set beyond its length: `10.0.0.0/24`, not `10.0.0.1/24`;
- is `0.0.0.0/0` or `::/0` only if the other is listed too, even with `spec.exitNode: true`;
- if it is a 4via6 route, inside `fd7a:115c:a1e0:b1a::/64`, is `/96` or longer and has a site ID of at most 65535.

A subnet router needs at least one route. An app connector may leave its list out.
"""

import re
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.tailscale.resources import CONNECTOR
from webhook.syntax.text import quote

_PREFIX = re.compile(r"([0-9A-Fa-f:.]{2,45})/(0|[1-9][0-9]{0,2})")
_LEADING_ZEROS = re.compile(r"(?:^|(?<=[./]))0+(?=[0-9])")
_MAX_LENGTH = 64
_VIA_NETWORK = 0xFD7A_115C_A1E0_0B1A
_MAX_SITE_ID = 65535
_DEFAULT_ROUTES = {4: "0.0.0.0/0", 6: "::/0"}


class _Route(NamedTuple):
    address: IPv4Address | IPv6Address
    bits: int


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = Field(change.new)["spec"]
    subnets, app_routes = spec["subnetRouter"]["advertiseRoutes"], spec["appConnector"]["routes"]
    if spec["subnetRouter"].present and not subnets.value:
        yield Finding(subnets.path, None, "the subnet router has no route", "list one, or remove subnetRouter")
    if app_routes.value == []:
        yield app_routes.finding("the list is empty", "list a route, or remove the field")
    yield from _routes(subnets, "remove it and set spec.exitNode: true")
    yield from _routes(app_routes, "remove it and set spec.exitNode: true on another Connector")


def _routes(routes: Field, exit_node_remedy: str) -> Iterator[Finding]:
    defaults: dict[int, Field] = {}
    for item in routes.items():
        route = _parse(item.text())
        if route is None:
            yield item.finding(f"{quote(item.value)} is not an IP prefix", _respelling(item.text()))
            continue
        host_bits = int(route.address) & ((1 << route.address.max_prefixlen - route.bits) - 1)
        if host_bits:
            network = f"{route.address - host_bits}/{route.bits}"
            yield item.finding(f"{quote(item.value)} has bits set beyond its length", f"write {quote(network)}")
        elif route.bits == 0:
            defaults[route.address.version] = item
        if int(route.address) >> 64 == _VIA_NETWORK:
            yield from _via(item, route)
    if len(defaults) == 1:
        ((version, item),) = defaults.items()
        other = _DEFAULT_ROUTES[6 if version == 4 else 4]
        message = f"{quote(item.value)} is half a default route, which Tailscale refuses without {quote(other)}"
        yield item.finding(message, exit_node_remedy)


def _via(item: Field, route: _Route) -> Iterator[Finding]:
    remedy = "use the route that `tailscale debug via SITE_ID IPV4_PREFIX` prints"
    site_id = int(route.address) >> 32 & 0xFFFF_FFFF
    if route.bits < 96:
        yield item.finding(f"the 4via6 route {quote(item.value)} is shorter than /96", remedy)
    if site_id > _MAX_SITE_ID:
        yield item.finding(f"the 4via6 route {quote(item.value)} has site ID {site_id}, above {_MAX_SITE_ID}", remedy)


def _parse(text: str) -> _Route | None:
    """As strict as Go. `ipaddress.ip_network` would also take a netmask, a zone, a padded length or none."""
    match = _PREFIX.fullmatch(text)
    if match is None:
        return None
    try:
        address = IPv6Address(match[1]) if ":" in match[1] else IPv4Address(match[1])
    except ValueError:
        return None
    return _Route(address, int(match[2])) if int(match[2]) <= address.max_prefixlen else None


def _respelling(text: str) -> str:
    if len(text) <= _MAX_LENGTH:
        plain = _LEADING_ZEROS.sub("", text.strip())
        for candidate in (plain, f"{plain}/128", f"{plain}/32"):
            if _parse(candidate):
                return f"write {quote(candidate)}"
    return 'write an address and a length, such as "10.40.0.0/14"'


RULE = Rule(
    id="tailscale.connector-routes",
    summary="Refuses routes with host bits, half a default route, and malformed 4via6 routes.",
    description=__doc__,
    resources=(CONNECTOR,),
    check=_check,
)
