"""Tailscale's operator, which accepts a broken object and fails only when it reconciles it."""

from webhook.engine.resources import EVENT, SECRET
from webhook.packs.access import Grant, Permission, for_provisioning
from webhook.packs.pack import Pack
from webhook.packs.tailscale.adapters import CONNECTORS, PROXY_CLASSES
from webhook.packs.tailscale.connector.layout import SERVICE_ACCOUNT
from webhook.packs.tailscale.rules import rule_set
from webhook.packs.tailscale.settings import ProvisionerSettings, TailscaleSettings

_WHEN, _NAMESPACE = "provisioner.enabled", "provisioner.namespace"

# A proxy keeps its state in its Secret. These are the permissions that Tailscale's own chart gives it.
_PROXIES = (
    Permission(SECRET, ("create", "delete", "deletecollection", "get", "list", "patch", "update", "watch")),
    Permission(EVENT, ("create", "get", "patch")),
)

_GRANTS = (
    *for_provisioning(CONNECTORS, when=_WHEN, namespace=_NAMESPACE),
    Grant(_PROXIES, _WHEN, _NAMESPACE, SERVICE_ACCOUNT),
)

PACK = Pack(
    covers="Tailscale resources",
    chart_switch="tailscale",
    rules=rule_set,
    rule_settings=(TailscaleSettings,),
    serve_settings=(ProvisionerSettings,),
    adapters=(PROXY_CLASSES, CONNECTORS),
    access=_GRANTS,
)
