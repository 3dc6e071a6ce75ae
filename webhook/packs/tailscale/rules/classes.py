"""What the rules know about the ProxyClasses in the cluster, and how other objects refer to one."""

from enum import Enum, auto

import msgspec

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Change, Object
from webhook.engine.status import condition
from webhook.engine.world import Source
from webhook.packs.tailscale.resources import CONNECTOR, PROXY_CLASS, PROXY_GROUP
from webhook.packs.tailscale.rules.keys import CLASS_KEY, PROXY_GROUP_ANNOTATION
from webhook.packs.tailscale.rules.ports import PortRange, buckets, disjoint_ranges, port_items
from webhook.packs.tailscale.rules.scope import belongs_to_tailscale
from webhook.syntax.images import repository_of

# Only these keys, so that any other label of a Connector can change while Gatehouse is down.
CLASS_PATHS = (f"metadata.labels[{CLASS_KEY}]", f"metadata.annotations[{CLASS_KEY}]")


class Readiness(Enum):
    READY = auto()
    NOT_READY = auto()
    # The condition describes another generation.
    STALE = auto()
    UNREPORTED = auto()


class ProxyClass(msgspec.Struct, frozen=True, gc=False):
    name: str
    created: str
    readiness: Readiness
    ports: tuple[PortRange, ...]
    has_static_endpoints: bool
    has_init_container: bool
    uses_staging_certificates: bool
    image_repository: str


def is_ready(obj: Object) -> bool:
    """Whether `ProxyClassReady` is True for the class's current generation."""
    try:
        return _readiness(obj) is Readiness.READY
    except Malformed:
        return False


def pod_of(proxy_class: Object) -> Field:
    return Field(proxy_class)["spec"]["statefulSet"]["pod"]


def reference_of(change: Change) -> Field:
    """The field that the operator takes the class's name from. It reads as empty where there is none."""
    obj = Field(change.new)
    if change.kind in (CONNECTOR.kind, PROXY_GROUP.kind):
        return obj["spec"]["proxyClass"]
    if not belongs_to_tailscale(change) or change.annotations.get(PROXY_GROUP_ANNOTATION):
        return Field(None)
    labels = obj["metadata"]["labels"]
    # The label wins by being there, even when it is empty.
    return (labels if CLASS_KEY in labels.mapping() else obj["metadata"]["annotations"])[CLASS_KEY]


def _readiness(obj: Object) -> Readiness:
    ready = condition(obj, "ProxyClassReady")
    if not ready.present:
        return Readiness.UNREPORTED
    if ready["observedGeneration"].integer() != Field(obj)["metadata"]["generation"].integer():
        return Readiness.STALE
    return Readiness.READY if ready["status"].text() == "True" else Readiness.NOT_READY


def _keep(obj: Object) -> ProxyClass:
    metadata, spec, pod = Field(obj)["metadata"], Field(obj)["spec"], pod_of(obj)
    return ProxyClass(
        name=metadata["name"].text(),
        created=metadata["creationTimestamp"].text(),
        readiness=_readiness(obj),
        ports=tuple(ports for ports, _ in disjoint_ranges(port_items(obj))),
        has_static_endpoints=spec["staticEndpoints"].present,
        has_init_container=pod["tailscaleInitContainer"].present,
        uses_staging_certificates=spec["useLetsEncryptStagingEnvironment"].flag(),
        image_repository=repository_of(pod["tailscaleContainer"]["image"].text()),
    )


def _held_ports(proxy_class: ProxyClass) -> set[str]:
    return buckets(proxy_class.ports if proxy_class.readiness is Readiness.READY else ())


PROXY_CLASSES = Source(resource=PROXY_CLASS, keep=_keep, index=_held_ports)
