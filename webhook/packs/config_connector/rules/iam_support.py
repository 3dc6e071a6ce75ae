"""Not every kind has IAM, and of those that have, not all take conditions or audit configs.

What Config Connector's own webhook refuses is refused here too, so that `check` finds it before a merge. That webhook
admits a reference to 221 kinds that have no IAM, such as SQLInstance, and the grant then never applies. Those get a
warning. A kind of which the catalog does not say is left alone.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.config_connector.catalog import Catalog, Iam
from webhook.packs.config_connector.rules.grants import bindings

_ELSEWHERE = "grant the role on its project, or on another resource that holds it"


def rule(catalog: Catalog) -> Rule:
    support = {kind.kind: kind.iam for kind in catalog.kinds if kind.iam not in ("unknown", "auditConfigs")}

    def check(change: Change, _: World) -> Iterator[Finding]:
        kind = Field(change.new)["spec"]["resourceRef"]["kind"]
        if level := support.get(kind.text()):
            yield from _unsupported(change, kind, level)

    return Rule(
        id="kcc.iam-support",
        summary="Refuses IAM, conditions and audit configs on a kind that does not support them.",
        description=__doc__,
        resources=[kind.resource for kind in catalog.kinds if kind.engine == "iam"],
        check=check,
    )


def _unsupported(change: Change, kind: Field, level: Iam) -> Iterator[Finding]:
    name, audit_configs = kind.text(), Field(change.new)["spec"]["auditConfigs"]
    if change.kind == "IAMAuditConfig" or audit_configs.items():
        path = kind.path if change.kind == "IAMAuditConfig" else audit_configs.path
        yield Finding(path, name, f"{name} takes no audit configs", "set them on its project, folder or organization")
    if change.kind == "IAMAuditConfig":
        return
    if level in ("refused", "absent"):
        yield kind.finding(f"Config Connector has no IAM for {name}", _ELSEWHERE, advisory=level == "absent")
    if level in ("absent", "bindings"):
        message, remedy = f"IAM on {name} takes no condition", "remove it, or grant the role on the project"
    elif level == "policyConditions" and change.kind == "IAMPolicyMember":
        message, remedy = f"an IAMPolicyMember on {name} takes no condition", "use an IAMPartialPolicy"
    else:
        return
    for binding in bindings(change):
        if binding["condition"].present:
            yield Finding(binding["condition"].path, name, message, remedy)
