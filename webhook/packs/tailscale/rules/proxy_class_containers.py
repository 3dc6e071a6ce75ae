"""The operator marks a ProxyClass with either of these faults as not Ready, and the proxies that use it stop changing.

| field under `spec.statefulSet.pod` | accepted |
| --- | --- |
| `tailscaleContainer.image`, `tailscaleInitContainer.image` | `[registry/]repository[:tag][@digest]`, or nothing |
| `tailscaleInitContainer.debug` | nothing |
"""

from collections.abc import Iterator

from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.tailscale.proxy_classes import pod_of
from webhook.packs.tailscale.resources import PROXY_CLASS
from webhook.syntax.images import image_fault
from webhook.syntax.text import quote


def _check(change: Change, _: World) -> Iterator[Finding]:
    pod = pod_of(change.new)
    for container in ("tailscaleContainer", "tailscaleInitContainer"):
        image = pod[container]["image"]
        if image.text() and (fault := image_fault(image.text())):
            message = f"{quote(image.value)} is not an image reference: {fault}"
            yield image.finding(message, 'write one such as "ghcr.io/tailscale/tailscale:stable"')
    debug = pod["tailscaleInitContainer"]["debug"]
    if debug.present:
        yield debug.finding("the init container has no debug endpoints", "move this to tailscaleContainer.debug")


RULE = Rule(
    id="tailscale.proxy-class-containers",
    summary="Refuses malformed images in a ProxyClass, and debug settings on its init container.",
    description=__doc__,
    resources=(PROXY_CLASS,),
    check=_check,
)
