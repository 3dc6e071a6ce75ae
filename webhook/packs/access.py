"""How a pack asks for access. `make generate` turns this into the chart's RBAC."""

from collections.abc import Sequence
from typing import NamedTuple

from webhook.controller.adapter import Adapter
from webhook.engine.model import Resource

READ = ("get", "list", "watch")
_MANAGE = ("create", "delete", "get", "list", "update", "watch")


class Permission(NamedTuple):
    resource: Resource
    verbs: Sequence[str]
    # If any are given, only the objects of these names.
    names: Sequence[str] = ()
    subresource: str = ""


class Grant(NamedTuple):
    """Permissions for one account. `when` and `namespace` are dotted paths into the chart's values."""

    permissions: Sequence[Permission]
    # The value that must be true. Without one, it is enough that the pack is on.
    # For a `Sync`, the name of one of its settings.
    when: str = ""
    # The value that names the namespace in which they hold. Without one they hold in the whole cluster.
    namespace: str = ""
    # An account in that namespace which the chart is to make. Without one they are Gatehouse's own.
    account: str = ""


def for_provisioning(adapter: Adapter, *, when: str = "", namespace: str = "") -> tuple[Grant, ...]:
    """What the lifecycle needs: the finalizer and the status of the parents, their references, and their children."""
    assert adapter.provisioning is not None
    parents = [Permission(adapter.resource, ["patch"])] if adapter.provisioning.finalizer else []
    parents.append(Permission(adapter.resource, ["update"], subresource="status"))
    references = [Permission(resource, READ) for resource in adapter.provisioning.references]
    children = [Permission(resource, _MANAGE) for resource in adapter.provisioning.children]
    return Grant([*parents, *references], when), Grant(children, when, namespace)
