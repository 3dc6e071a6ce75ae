"""A ProxyClass that asks for a ServiceMonitor is not Ready until the Prometheus Operator's CRD is installed.

`spec.metrics.serviceMonitor.enable: true` needs the CRD `servicemonitors.monitoring.coreos.com`. The finding clears
when the CRD appears. Nothing is said when it cannot be known whether the CRD is there.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding, Key
from webhook.engine.resources import CRD
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import Source, World
from webhook.packs.tailscale.resources import PROXY_CLASS

_CRD_NAME = "servicemonitors.monitoring.coreos.com"

SERVICE_MONITOR_CRD = Source(resource=CRD, keep=Key.of, metadata_only=True, only_name=_CRD_NAME)


def _check(change: Change, world: World) -> Iterator[Finding]:
    enable = Field(change.new)["spec"]["metrics"]["serviceMonitor"]["enable"]
    if enable.flag() and world.absence(SERVICE_MONITOR_CRD, _CRD_NAME):
        message = f"the CRD {_CRD_NAME} is not installed, so this class cannot be Ready"
        yield enable.finding(message, "install the Prometheus Operator's CRDs, or set this to false")


RULE = Rule(
    id="tailscale.proxy-class-service-monitor",
    summary="Warns when a ProxyClass asks for a ServiceMonitor and that CRD is not installed.",
    description=__doc__,
    resources=(PROXY_CLASS,),
    mode=Mode.WARN,
    needs=(SERVICE_MONITOR_CRD,),
    blocks_readiness=True,
    check=_check,
)
