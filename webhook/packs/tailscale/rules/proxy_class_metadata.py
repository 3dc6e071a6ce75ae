"""The CRD does not check keys, so a ProxyClass with a bad one is stored, and every proxy that uses it stops changing.

| field under `spec` | must hold |
| --- | --- |
| `statefulSet.labels`, `statefulSet.pod.labels`, `metrics.serviceMonitor.labels` | labels |
| `statefulSet.pod.nodeSelector`, `staticEndpoints.nodePort.selector` | labels |
| `statefulSet.annotations`, `statefulSet.pod.annotations` | annotations |

The syntax is Kubernetes' own. A name is at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each
end. A key is a name, optionally after a DNS subdomain and `/`. A label's value is a name or empty. The keys and values
of one map of annotations take at most 256 KiB.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.metadata import annotation_findings, label_findings
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.tailscale.resources import PROXY_CLASS


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = Field(change.new)["spec"]
    stateful_set = spec["statefulSet"]
    for holder in (stateful_set, stateful_set["pod"]):
        yield from label_findings(holder["labels"])
        yield from annotation_findings(holder["annotations"])
    yield from label_findings(stateful_set["pod"]["nodeSelector"])
    yield from label_findings(spec["metrics"]["serviceMonitor"]["labels"])
    yield from label_findings(spec["staticEndpoints"]["nodePort"]["selector"])


RULE = Rule(
    id="tailscale.proxy-class-metadata",
    summary="Refuses labels and annotations in a ProxyClass that Kubernetes would refuse on the proxy.",
    description=__doc__,
    resources=(PROXY_CLASS,),
    check=_check,
)
