"""An address outside the tailnet's own ranges is reached only through a subnet router, and a proxy ignores the routes
of those unless its ProxyClass sets `spec.tailscale.acceptRoutes`. The Service looks Ready, and connections time out.

The rule reads a Service's `tailscale.com/tailnet-ip`. The tailnet's ranges are `100.64.0.0/10` and
`fd7a:115c:a1e0::/48`. The class is the Service's own, or its ProxyGroup's, or else the one that
`--default-proxy-class` names. Nothing is said where no class is named, or it is not seen.
"""

from collections.abc import Iterator
from functools import partial
from ipaddress import ip_address, ip_network

from webhook.engine.fields import Field
from webhook.engine.links import ref_to
from webhook.engine.model import Change, Finding, Ref
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.tailscale.proxy_classes import PROXY_CLASSES
from webhook.packs.tailscale.resources import PROXY_CLASS, SERVICE
from webhook.packs.tailscale.rules.class_reference import CLASS_PATHS, reference_of
from webhook.packs.tailscale.rules.exposed import FORMER_TARGET_IP, TARGET_IP, group_reference
from webhook.packs.tailscale.rules.group_reference import GROUPS
from webhook.syntax.text import quote

_TAILNET = (ip_network("100.64.0.0/10"), ip_network("fd7a:115c:a1e0::/48"))


def _check(default_class: str, change: Change, world: World) -> Iterator[Finding]:
    annotations, group = Field(change.new)["metadata"]["annotations"], group_reference(change).text()
    # Only a proxy of the Service's own still reads the former key.
    target = annotations[TARGET_IP if group or annotations[TARGET_IP].text() else FORMER_TARGET_IP]
    if not _is_outside(target.text()):
        return
    name = _class_name(change, group, default_class, world)
    if (proxy_class := world.get(PROXY_CLASSES, name)) and proxy_class.ignores_routes:
        place = world.place_of(ref_to(PROXY_CLASS, "", name))
        whose = f" of ProxyGroup {quote(group)}" if group else ""
        message = (
            f"{quote(target.value)} is outside the tailnet's ranges, and ProxyClass {quote(name)}{place}{whose} "
            "accepts no subnet routes, so the proxy cannot reach it"
        )
        remedy = "set spec.tailscale.acceptRoutes to true in that class, or name a device's own address"
        yield Finding(target.path, (target.value, name), message, remedy)


def _classes_looked_up(change: Change) -> Iterator[Ref]:
    """Any class may be its group's, or the default. A patch may yet give an ExternalName Service its address."""
    spec = change.new.get("spec")
    is_external = isinstance(spec, dict) and spec.get("type") == "ExternalName"
    if is_external or TARGET_IP in change.annotations or FORMER_TARGET_IP in change.annotations:
        yield ref_to(PROXY_CLASS, "", "*")


def _is_outside(text: str) -> bool:
    try:
        address = ip_address(text)
    except ValueError:
        return False
    return not any(address in network for network in _TAILNET)


def _class_name(change: Change, group: str, default_class: str, world: World) -> str:
    """Empty where there is none, or it is unknown."""
    if not group:
        return reference.text() if (reference := reference_of(change)).present else default_class
    held = world.get(GROUPS, group)
    if held is None or held.type != "egress" or held.proxy_class is None:
        return ""
    return held.proxy_class or default_class


def rule(default_class: str) -> Rule:
    return Rule(
        id="tailscale.subnet-target",
        summary="Warns when an egress Service aims at a subnet, and its proxy accepts no routes.",
        description=__doc__,
        resources=(SERVICE,),
        mode=Mode.WARN,
        reads=("metadata.annotations", *CLASS_PATHS),
        needs=(PROXY_CLASSES, GROUPS),
        looks_up=_classes_looked_up,
        check=partial(_check, default_class),
    )
