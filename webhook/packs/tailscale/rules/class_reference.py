"""While a ProxyClass is missing or not Ready, the operator creates and changes nothing for the objects that use it.

For a Connector it still reports `ConnectorReady=True`, so new routes appear in the status and are never advertised.

| kind | names its class in |
| --- | --- |
| Connector, ProxyGroup | `spec.proxyClass` |
| Service, Ingress | the label `tailscale.com/proxy-class`, or else the annotation of that name |

A class is Ready when `ProxyClassReady` is True for its current generation. Among files, a class that is not there or
has no status is not reported, since the cluster may have it.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.tailscale.proxy_classes import PROXY_CLASSES, Readiness
from webhook.packs.tailscale.resources import CONNECTOR, INGRESS, PROXY_GROUP, SERVICE
from webhook.packs.tailscale.rules.exposed import CLASS_KEY, PROXY_GROUP_ANNOTATION, belongs_to_tailscale
from webhook.syntax.text import quote

# The hook is called only for these keys, so that any other label of a Connector can change while Gatehouse is down.
CLASS_PATHS = (f"metadata.labels[{CLASS_KEY}]", f"metadata.annotations[{CLASS_KEY}]")
_WAIT = "wait for its ProxyClassReady condition"
_FAULTS = {
    None: ("does not exist", "create it, or correct the name"),
    Readiness.UNREPORTED: ("is not Ready yet", _WAIT),
    Readiness.STALE: ("is not Ready for its current generation", _WAIT),
    Readiness.NOT_READY: ("is not Ready", "fix what its ProxyClassReady condition reports"),
}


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


def _check(change: Change, world: World) -> Iterator[Finding]:
    reference = reference_of(change)
    if not (name := reference.text()):
        return
    proxy_class = world.get(PROXY_CLASSES, name)
    readiness = proxy_class.readiness if proxy_class else None
    absent = None if proxy_class else world.absence(PROXY_CLASSES, name)
    if readiness is Readiness.READY or not (proxy_class or absent):
        return
    if readiness is Readiness.UNREPORTED and not world.knows_all(PROXY_CLASSES):
        return
    state, remedy = _FAULTS[readiness]
    remedy = (absent and absent.hint) or remedy
    message = f"ProxyClass {quote(name)} {state}, so the proxy is neither created nor updated"
    yield Finding(reference.path, (name, state), message, remedy)


RULE = Rule(
    id="tailscale.class-reference",
    summary="Warns when the ProxyClass that an object names is missing or not Ready.",
    description=__doc__,
    resources=(CONNECTOR, PROXY_GROUP, SERVICE, INGRESS),
    mode=Mode.WARN,
    reads=("spec", *CLASS_PATHS),
    needs=(PROXY_CLASSES,),
    blocks_readiness=True,
    check=_check,
)
