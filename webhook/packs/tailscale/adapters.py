"""Fits the controller to ProxyClasses and Connectors."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from webhook.controller.adapter import Adapter, Condition, Provisioner, Provisioning, describe
from webhook.engine.model import Key, Object
from webhook.engine.resources import SECRET
from webhook.engine.verdict import Judged
from webhook.packs.tailscale.connector import layout
from webhook.packs.tailscale.resources import CONNECTOR, PROXY_CLASS, SERVICE, SERVICE_MONITOR, STATEFUL_SET
from webhook.packs.tailscale.rules import class_reference
from webhook.packs.tailscale.settings import ProvisionerSettings

if TYPE_CHECKING:
    from webhook.controller.context import Context

_OPERATOR_FINALIZER = "tailscale.com/finalizer"


def _judge_class(findings: Sequence[Judged]) -> Condition:
    if blocking := [finding for finding in findings if finding.blocks_readiness]:
        return Condition(False, "ProxyClassInvalid", describe(blocking))
    return Condition(True, "ProxyClassValid", "ProxyClassValid")


def _judge_connector(findings: Sequence[Judged]) -> Condition | None:
    """Gives a False condition or none, since only whatever created the proxy can say that a Connector is ready."""
    if not (blocking := [finding for finding in findings if finding.blocks_readiness]):
        return None
    only_its_class = all(finding.rule == class_reference.RULE.id for finding in blocking)
    return Condition(False, "ProxyClassNotReady" if only_its_class else "ConnectorInvalid", describe(blocking))


def _start_provisioner(context: "Context") -> Provisioner:
    from webhook.packs.tailscale.connector.provisioner import ConnectorProvisioner

    return ConnectorProvisioner(context)


def _class_of(connector: Object) -> list[Key]:
    return [Key("", name)] if (name := connector["spec"].get("proxyClass")) else []


PROXY_CLASSES = Adapter(
    name="proxy-class",
    resource=PROXY_CLASS,
    condition_type="ProxyClassReady",
    operator_finalizer=_OPERATOR_FINALIZER,
    judge=_judge_class,
)
CONNECTORS = Adapter(
    name="connector",
    resource=CONNECTOR,
    condition_type="ConnectorReady",
    operator_finalizer=_OPERATOR_FINALIZER,
    judge=_judge_connector,
    provisioning=Provisioning(
        start=_start_provisioner,
        is_asked_for=lambda settings: settings[ProvisionerSettings].enable_connector_provisioner,
        children=(SECRET, SERVICE, STATEFUL_SET, SERVICE_MONITOR),
        references={PROXY_CLASS: _class_of},
        origin=layout.base_name,
        failure_reason="ConnectorCreationFailed",
        cleanup_failure_reason="ConnectorCleanupFailed",
    ),
)
