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

from webhook.engine.model import Change, Finding
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.tailscale.resources import CONNECTOR, INGRESS, PROXY_GROUP, SERVICE
from webhook.packs.tailscale.rules.classes import CLASS_PATHS, PROXY_CLASSES, Readiness, reference_of
from webhook.syntax.text import quote

_WAIT = "wait for its ProxyClassReady condition"
_FAULTS = {
    None: ("does not exist", "create it, or correct the name"),
    Readiness.UNREPORTED: ("is not Ready yet", _WAIT),
    Readiness.STALE: ("is not Ready for its current generation", _WAIT),
    Readiness.NOT_READY: ("is not Ready", "fix what its ProxyClassReady condition reports"),
}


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
