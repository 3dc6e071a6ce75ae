"""The names that the operator gives to Services and Ingresses on the tailnet."""

from webhook.engine.fields import Field
from webhook.engine.model import Change
from webhook.packs.tailscale.resources import SERVICE
from webhook.packs.tailscale.rules.keys import HOSTNAME
from webhook.syntax.text import HIDDEN


def tls_host(change: Change) -> Field:
    """The first host of an Ingress's first TLS entry. It is not `present` where there is none."""
    entries = Field(change.new)["spec"]["tls"].items()
    hosts = entries[0]["hosts"].items() if entries else []
    return hosts[0] if hosts else Field(None)


def hostname_of(change: Change) -> tuple[str, Field]:
    """The hostname and the field that gives it. A default one is empty while the name or the namespace is unknown."""
    metadata = Field(change.new)["metadata"]
    if change.kind == SERVICE.kind:
        if HOSTNAME in change.annotations:
            return change.annotations[HOSTNAME], metadata["annotations"][HOSTNAME]
    elif (host := tls_host(change)).present:
        # With an "@" it is no hostname either way, and its first label may be a part of a password.
        return HIDDEN if "@" in host.text() else host.text().partition(".")[0], host
    default = f"{change.namespace}-{change.name}" + ("" if change.kind == SERVICE.kind else "-ingress")
    return default if change.namespace and change.name else "", metadata["name"]
