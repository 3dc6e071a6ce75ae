"""What the Connector provisioner and its proxies may do."""

from webhook.engine.resources import EVENT, SECRET
from webhook.packs.access import Grant, Permission, for_provisioning
from webhook.packs.tailscale.adapters import CONNECTORS
from webhook.packs.tailscale.connector.layout import SERVICE_ACCOUNT

_WHEN, _NAMESPACE = "provisioner.enabled", "provisioner.namespace"

# A proxy keeps its state in its Secret. These are the permissions that Tailscale's own chart gives it.
_PROXIES = (
    Permission(SECRET, ("create", "delete", "deletecollection", "get", "list", "patch", "update", "watch")),
    Permission(EVENT, ("create", "get", "patch")),
)

GRANTS = (
    *for_provisioning(CONNECTORS, when=_WHEN, namespace=_NAMESPACE),
    Grant(_PROXIES, _WHEN, _NAMESPACE, SERVICE_ACCOUNT),
)
