"""Which Services and Ingresses are Tailscale's: once in CEL for the API server, and once in Python."""

from webhook.engine.model import Change, Object
from webhook.packs.tailscale.resources import INGRESS
from webhook.packs.tailscale.rules.keys import EXPOSE, FORMER_TARGET_IP, KNOWN, MANAGED, TARGET_FQDN, TARGET_IP

_CLASS = "tailscale"
_TARGETS = (TARGET_FQDN, TARGET_IP, FORMER_TARGET_IP)
_KEY_START = "tailscale"

_HAS_UNKNOWN_KEY = " || ".join(
    f"object.metadata.?{place}.orValue({{}}).exists(key, key.startsWith('{_KEY_START}') && !(key in {list(known)}))"
    for place, known in KNOWN.items()
)
# Optional selection throughout: a condition that reads an absent field fails, and the hook is then skipped.
SERVICE_CONDITION = " || ".join(
    [
        f"object.metadata.?annotations[?'{EXPOSE}'].orValue('') == 'true'",
        *(f"object.metadata.?annotations[?'{target}'].orValue('') != ''" for target in _TARGETS),
        "(object.?spec.?type.orValue('') == 'LoadBalancer'"
        f" && object.spec.?loadBalancerClass.orValue('') == '{_CLASS}')",
        f"(!object.metadata.?labels[?'{MANAGED}'].hasValue() && ({_HAS_UNKNOWN_KEY}))",
    ]
)
INGRESS_CONDITION = f"object.?spec.?ingressClassName.orValue('') == '{_CLASS}'"


def concerns_tailscale(change: Change) -> bool:
    """What the hooks take: Tailscale's objects, and Services that a misspelt key may keep from being so."""
    return belongs_to_tailscale(change) or (change.kind != INGRESS.kind and _has_unknown_key(change.new))


def belongs_to_tailscale(change: Change) -> bool:
    """Each check asks this, because it is also run on the old object: if that was not Tailscale's it must have no
    findings, or the faults that an update exposes would count as old.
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


def _has_unknown_key(service: Object) -> bool:
    metadata = _map_in(service, "metadata")
    return MANAGED not in _map_in(metadata, "labels") and any(
        key.startswith(_KEY_START) and key not in known
        for place, known in KNOWN.items()
        for key in _map_in(metadata, place)
    )


def _map_in(parent: Object, key: str) -> Object:
    """Unlike `Field`, this never raises: the engine asks about an object before any rule runs."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}
