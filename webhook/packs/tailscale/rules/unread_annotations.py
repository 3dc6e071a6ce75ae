"""The operator reads each annotation only on some objects, and ignores it elsewhere without a word.

| `tailscale.com/` | is read on |
| --- | --- |
| `expose` | a Service |
| `hostname` | a Service, but for an egress one behind a ProxyGroup |
| `tags` | the same, and an Ingress |
| `tailnet-ip`, `tailnet-fqdn` | a Service that is not also exposed with a proxy of its own |
| `ts-tailnet-target-ip` | the same, but not behind a ProxyGroup |
| `proxy-group` | a Service or an Ingress |
| `funnel`, `experimental-forward-cluster-traffic-via-ingress` | an Ingress with a proxy of its own |
| `http-endpoint` | an Ingress behind a ProxyGroup |
| `http-redirect` | an Ingress, unless its `http-endpoint` is on |
| `share-acme-account` | a ProxyGroup |

A switch is on only when it is exactly `true`, or `enabled` for `http-endpoint`, so another value gets a warning too.
One that is empty, `false` or `disabled` asks for nothing, and passes anywhere. A Service that is neither exposed nor
has a tailnet target is not Tailscale's, and the rule does not see it.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from webhook.engine.model import Change, Finding
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.tailscale.resources import CONNECTOR, INGRESS, PROXY_GROUP, SERVICE
from webhook.packs.tailscale.rules import exposed
from webhook.syntax.names import is_dns_label
from webhook.syntax.text import quote


class _Role(StrEnum):
    OWN_EXPOSED = "an exposed Service with a proxy of its own"
    OWN_EGRESS = "an egress Service with a proxy of its own"
    OWN_INGRESS = "an Ingress with a proxy of its own"
    GROUP_EXPOSED = "an exposed Service behind a ProxyGroup"
    GROUP_EGRESS = "an egress Service behind a ProxyGroup"
    GROUP_INGRESS = "an Ingress behind a ProxyGroup"
    CONNECTOR = "a Connector"
    PROXY_GROUP = "a ProxyGroup"


class _Use(NamedTuple):
    read_on: tuple[_Role, ...]
    remedy: str
    # For a switch, the one value that turns it on.
    on: str = ""


_NAMED_SERVICES = (_Role.OWN_EXPOSED, _Role.OWN_EGRESS, _Role.GROUP_EXPOSED)
_SERVICES = (*_NAMED_SERVICES, _Role.GROUP_EGRESS)
_INGRESSES = (_Role.OWN_INGRESS, _Role.GROUP_INGRESS)
_TARGET = _Use((_Role.OWN_EGRESS, _Role.GROUP_EGRESS), "move it to a Service of type ExternalName that is not exposed")
_OWN_INGRESS_SWITCH = _Use((_Role.OWN_INGRESS,), f"remove it, or use {_Role.OWN_INGRESS}", "true")
_USES = {
    exposed.EXPOSE: _Use(_SERVICES, "remove it", "true"),
    exposed.HOSTNAME: _Use(_NAMED_SERVICES, "remove it"),
    exposed.TAGS: _Use((*_NAMED_SERVICES, *_INGRESSES), "set spec.tags of the Connector or the ProxyGroup"),
    exposed.TARGET_IP: _TARGET,
    exposed.TARGET_FQDN: _TARGET,
    exposed.FORMER_TARGET_IP: _Use((_Role.OWN_EGRESS,), f"write {exposed.TARGET_IP}, on a Service that is not exposed"),
    exposed.PROXY_GROUP_ANNOTATION: _Use((*_SERVICES, *_INGRESSES), "remove it"),
    exposed.FUNNEL: _OWN_INGRESS_SWITCH,
    exposed.FORWARD_CLUSTER_TRAFFIC: _OWN_INGRESS_SWITCH,
    exposed.HTTP_ENDPOINT: _Use((_Role.GROUP_INGRESS,), f"remove it, or use {_Role.GROUP_INGRESS}", "enabled"),
    exposed.HTTP_REDIRECT: _Use(_INGRESSES, "remove it, or use an Ingress", "true"),
    "tailscale.com/share-acme-account": _Use((_Role.PROXY_GROUP,), "move it to a ProxyGroup", "true"),
}
_HOSTNAME_FIELDS = {
    INGRESS.kind: "spec.tls[0].hosts",
    CONNECTOR.kind: "spec.hostname",
    PROXY_GROUP.kind: "spec.hostnamePrefix",
}
_OFF = ("", "false", "disabled")


def _check(change: Change, _: World) -> Iterator[Finding]:
    if not (role := _role(change)):
        return
    for key, use in _USES.items():
        value = change.annotations.get(key, "")
        if value.lower() not in _OFF and (fault := _fault(change, role, key, use)):
            reason, remedy = fault
            message = f"{quote(value)} is ignored, because {reason}"
            yield Finding(("metadata", "annotations", key), (value, reason), message, remedy)


def _fault(change: Change, role: _Role, key: str, use: _Use) -> tuple[str, str] | None:
    if role not in use.read_on:
        reason = f"the operator does not read this annotation on {role}"
        if key != exposed.HOSTNAME:
            return reason, use.remedy
        if field := _HOSTNAME_FIELDS.get(change.kind):
            return reason, f"remove it, and name the host in {field}"
        # The operator refuses a Service whose default hostname is too long, even where it does not use it.
        return (reason, use.remedy) if is_dns_label(f"{change.namespace}-{change.name}") else None
    if use.on not in ("", change.annotations[key]):
        return f"only {quote(use.on)} turns this on", "write that, or remove it"
    has_endpoint = role is _Role.GROUP_INGRESS and change.annotations.get(exposed.HTTP_ENDPOINT) == "enabled"
    if key == exposed.HTTP_REDIRECT and has_endpoint:
        return f"{exposed.HTTP_ENDPOINT} takes port 80", "remove one of the two"
    return None


def _role(change: Change) -> _Role | None:
    if change.kind in (CONNECTOR.kind, PROXY_GROUP.kind):
        return _Role.CONNECTOR if change.kind == CONNECTOR.kind else _Role.PROXY_GROUP
    if not exposed.belongs_to_tailscale(change):
        return None
    group_type = exposed.needed_type(change)
    if change.kind == INGRESS.kind:
        return _Role.GROUP_INGRESS if group_type else _Role.OWN_INGRESS
    if group_type:
        return _Role.GROUP_EGRESS if group_type == "egress" else _Role.GROUP_EXPOSED
    return _Role.OWN_EXPOSED if exposed.is_exposed(change) else _Role.OWN_EGRESS


RULE = Rule(
    id="tailscale.unread-annotations",
    summary="Warns of a tailscale.com annotation on an object where the operator never reads it.",
    description=__doc__,
    resources=(CONNECTOR, PROXY_GROUP, SERVICE, INGRESS),
    mode=Mode.WARN,
    reads=("spec", *(f"metadata.annotations[{key}]" for key in _USES)),
    check=_check,
)
