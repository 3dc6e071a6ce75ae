"""Which Services and Ingresses are Tailscale's: once in CEL for the API server, and once in Python."""

from webhook.engine.model import Change, Object
from webhook.packs.tailscale.resources import INGRESS

EXPOSE = "tailscale.com/expose"
HOSTNAME = "tailscale.com/hostname"
PROXY_GROUP_ANNOTATION = "tailscale.com/proxy-group"
TAGS = "tailscale.com/tags"
TARGET_FQDN = "tailscale.com/tailnet-fqdn"
TARGET_IP = "tailscale.com/tailnet-ip"

_CLASS = "tailscale"
# The operator still acts on the last, which is the former name of `TARGET_IP`.
_TARGETS = (TARGET_FQDN, TARGET_IP, "tailscale.com/ts-tailnet-target-ip")

# Optional selection throughout: a condition that reads an absent field fails, and the hook is then skipped.
SERVICE_CONDITION = " || ".join(
    [
        f"object.metadata.?annotations[?'{EXPOSE}'].orValue('') == 'true'",
        *(f"object.metadata.?annotations[?'{target}'].orValue('') != ''" for target in _TARGETS),
        "(object.?spec.?type.orValue('') == 'LoadBalancer'"
        f" && object.spec.?loadBalancerClass.orValue('') == '{_CLASS}')",
    ]
)
INGRESS_CONDITION = f"object.?spec.?ingressClassName.orValue('') == '{_CLASS}'"


def belongs_to_tailscale(change: Change) -> bool:
    """The hook asks this of the new object. Each check asks again, because it is also run on the old one: if that was
    not Tailscale's it must have no findings, or the faults that an update exposes would count as old.
    """
    spec = _map_in(change.new, "spec")
    if change.kind == INGRESS.kind:
        return spec.get("ingressClassName") == _CLASS
    annotations = _map_in(_map_in(change.new, "metadata"), "annotations")
    return (
        # An unquoted `true` never gets past an API server, but in a file it is worth a finding.
        annotations.get(EXPOSE) in ("true", True)
        or any(annotations.get(target) for target in _TARGETS)
        or (spec.get("type") == "LoadBalancer" and spec.get("loadBalancerClass") == _CLASS)
    )


def _map_in(parent: Object, key: str) -> Object:
    """Unlike `Field`, this never raises: the engine asks about an object before any rule runs."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}
