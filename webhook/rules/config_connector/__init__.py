"""Google's Config Connector: where a resource is created, and the annotations that steer its controller."""

from webhook.core.model import Change
from webhook.core.rule import Hook, Pack
from webhook.rules.config_connector import (
    allowed_projects,
    annotation_hint,
    annotation_value,
    conflict_policy,
    fixed_field,
    iam_reference,
    namespace_annotations,
    namespace_name,
    parent,
    parent_change,
    resource_id,
    state_into_spec,
)
from webhook.rules.config_connector.catalog import Catalog

DEFAULT_NAMESPACE = "cnrm-system"


def pack(catalog: Catalog, *, namespace: str = DEFAULT_NAMESPACE, confirm_parents: bool = False) -> Pack:
    """`namespace` is the one that Config Connector itself runs in."""
    return Pack(
        name="kcc",
        title="Config Connector",
        hooks=(_resource_hook(catalog, namespace), namespace_annotations.HOOK),
        rules=(
            parent.rule(catalog, confirm=confirm_parents),
            namespace_name.rule(catalog),
            parent_change.rule(catalog),
            conflict_policy.rule(catalog),
            state_into_spec.rule(catalog),
            resource_id.rule(catalog),
            iam_reference.rule(catalog),
            annotation_value.rule(catalog),
            annotation_hint.rule(catalog),
            fixed_field.rule(catalog),
            allowed_projects.rule(catalog),
            namespace_annotations.RULE,
        ),
    )


def _resource_hook(catalog: Catalog, namespace: str) -> Hook:
    # The namespace is part of the test: anyone can create an account of these names in a namespace of their own.
    controller = f"system:serviceaccount:{namespace}:cnrm-controller-manager"
    accounts = (controller, f"system:serviceaccount:{namespace}:cnrm-deletiondefender")

    def concerns(change: Change) -> bool:
        return change.old is None or not (change.user in accounts or change.user.startswith(f"{controller}-"))

    user = "request.userInfo.username"
    is_controller = f"{user} in {list(accounts)} || {user}.startsWith('{controller}-')"
    return Hook(
        name="config-connector",
        resources=catalog.resources,
        whole_groups=True,
        conditions={"not-an-update-by-config-connector": f"request.operation != 'UPDATE' || !({is_controller})"},
        concerns=concerns,
    )
