"""The built-in kinds that Gatehouse itself uses."""

from webhook.core.model import Resource

CRD = Resource("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions", namespaced=False)
EVENT = Resource("", "v1", "Event", "events")
LEASE = Resource("coordination.k8s.io", "v1", "Lease", "leases")
SECRET = Resource("", "v1", "Secret", "secrets")


def crd_name(resource: Resource) -> str:
    """Empty for a built-in kind."""
    is_custom = "." in resource.group and not resource.group.endswith(".k8s.io")
    return f"{resource.plural}.{resource.group}" if is_custom else ""
