"""How Config Connector says that a resource is ready, and what keeps it from working on a namespace."""

from collections.abc import Mapping

from webhook.engine.model import Object, Resource, value_at
from webhook.engine.readiness import Obstacle, ReadyCriteria, Setup
from webhook.packs.config_connector.catalog import GROUP_SUFFIX, Catalog

_CORE = f"core{GROUP_SUFFIX}"
INSTALLATION = Resource(_CORE, "v1beta1", "ConfigConnector", "configconnectors", namespaced=False)
CONTEXT = Resource(_CORE, "v1beta1", "ConfigConnectorContext", "configconnectorcontexts")
# The operator takes no other names.
ONLY_NAME = {each: f"{each.kind.lower()}.{_CORE}" for each in (INSTALLATION, CONTEXT)}


def readiness(catalog: Catalog) -> list[ReadyCriteria]:
    return [
        ReadyCriteria(
            "Config Connector",
            catalog.resources,
            ("Ready",),
            tracks_generation=True,
            waiting=("DependencyNotFound", "DependencyNotReady", "DependencyInvalid"),
            unserved=("Unmanaged",),
            working=("Creating", "Updating", "Deleting"),
            # It gives up on a reconcile after 59 minutes. Until then, a direct controller may write no status at all.
            working_minutes=60,
            working_finalizer="cnrm.cloud.google.com/finalizer",
            setup=Setup(ONLY_NAME, _obstacle),
            if_untouched="check that it runs, that it has a controller for the kind, and in namespaced mode that the"
            " namespace has a ConfigConnectorContext",
        )
    ]


def _obstacle(setup: Mapping[Resource, Object | None], is_unserved: bool) -> Obstacle | None:
    installation = setup.get(INSTALLATION)
    # In cluster mode a context has no effect. Only in namespaced mode is an object ever called Unmanaged.
    in_cluster_mode = value_at(installation, ("spec", "mode")) == "cluster"
    context = None if in_cluster_mode else setup.get(CONTEXT)
    if not in_cluster_mode and (installation or is_unserved) and CONTEXT in setup and context is None:
        remedy = "create it, or move the objects to a namespace that has one"
        return Obstacle(CONTEXT, "does not exist, so no controller serves its namespace", remedy)
    # The context's mode of actuation goes before that of the installation.
    for resource, obj in ((CONTEXT, context), (INSTALLATION, installation)):
        if (actuation := value_at(obj, ("spec", "actuationMode"))) == "Paused":
            return Obstacle(resource, "pauses Config Connector", "set spec.actuationMode to Reconciling")
        if actuation == "Reconciling":
            break
    for resource, obj in ((CONTEXT, context), (INSTALLATION, installation)):
        if isinstance(error := value_at(obj, ("status", "errors", 0)), str):
            return Obstacle(resource, "is not healthy", "", error)
    return None
