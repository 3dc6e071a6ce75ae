"""The adapters: all that differs from one reconciled kind to the next."""

from collections.abc import Sequence

from webhook.controller.adapter import Adapter, Provisioner, describe
from webhook.controller.conditions import Condition, ConditionType
from webhook.core.verdict import Problem
from webhook.rules.external_secrets.resources import CLUSTER_EXTERNAL_SECRET, EXTERNAL_SECRET, PUSH_SECRET
from webhook.rules.tailscale.resources import CONNECTOR, PROXY_CLASS
from webhook.rules.teleport.resources import PROVISION_TOKEN

_OPERATOR_FINALIZER = "tailscale.com/finalizer"
_CLASS_RULE = "tailscale.class-reference"


def _judge_class(problems: Sequence[Problem]) -> Condition:
    if problems:
        return Condition(False, "ProxyClassInvalid", describe(problems))
    return Condition(True, "ProxyClassValid", "ProxyClassValid")


def _judge_connector(problems: Sequence[Problem]) -> Condition | None:
    if not problems:
        return None
    only_its_class = all(problem.rule == _CLASS_RULE for problem in problems)
    return Condition(False, "ProxyClassNotReady" if only_its_class else "ConnectorInvalid", describe(problems))


def adapters(connector_provisioner: Provisioner | None = None) -> dict[str, Adapter]:
    """By the name in their `--enable-<name>-reconciler` switch."""
    return {
        "proxy-class": Adapter(
            resource=PROXY_CLASS,
            condition_type=ConditionType("ProxyClassReady", _OPERATOR_FINALIZER),
            judge=_judge_class,
        ),
        "connector": Adapter(
            resource=CONNECTOR,
            condition_type=ConditionType("ConnectorReady", _OPERATOR_FINALIZER),
            judge=_judge_connector,
            provisioner=connector_provisioner,
        ),
        # No status on these: an ExternalSecret refuses foreign conditions, and their operators own the lists.
        "external-secret": Adapter(resource=EXTERNAL_SECRET),
        "cluster-external-secret": Adapter(resource=CLUSTER_EXTERNAL_SECRET),
        "push-secret": Adapter(resource=PUSH_SECRET),
        "provision-token": Adapter(resource=PROVISION_TOKEN),
    }
