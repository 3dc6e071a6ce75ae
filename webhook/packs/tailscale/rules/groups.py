"""How a Service or an Ingress uses a ProxyGroup."""

from webhook.engine.fields import Field
from webhook.engine.model import Change
from webhook.packs.tailscale.resources import INGRESS
from webhook.packs.tailscale.rules.keys import PROXY_GROUP_ANNOTATION, TARGET_FQDN, TARGET_IP
from webhook.packs.tailscale.rules.scope import belongs_to_tailscale


def group_reference(change: Change) -> Field:
    return Field(change.new)["metadata"]["annotations"][PROXY_GROUP_ANNOTATION]


def needed_type(change: Change) -> str:
    """`ingress` or `egress`, and empty for an object that uses no ProxyGroup."""
    if not (change.annotations.get(PROXY_GROUP_ANNOTATION) and belongs_to_tailscale(change)):
        return ""
    has_target = change.annotations.get(TARGET_FQDN) or change.annotations.get(TARGET_IP)
    return "egress" if has_target and change.kind != INGRESS.kind else "ingress"
