"""The labels, annotations and finalizer by which users and the controller mark objects."""

from webhook.engine.model import DOMAIN, Object, metadata_map

FINALIZER = f"{DOMAIN}/provisioner"
CLASS_LABEL = f"{DOMAIN}/controller-class"
DEFAULT_CLASS = "default"
# Set to "true", the object is not reconciled at all.
IGNORE = f"{DOMAIN}/ignore"
# Set to "true", what was provisioned outlives the object.
KEEP = f"{DOMAIN}/keep"


def controller_class(obj: Object) -> str:
    return metadata_map(obj, "labels").get(CLASS_LABEL) or DEFAULT_CLASS


def is_ignored(obj: Object) -> bool:
    return _is_set(obj, IGNORE)


def is_kept(obj: Object) -> bool:
    return _is_set(obj, KEEP)


def _is_set(obj: Object, annotation: str) -> bool:
    return metadata_map(obj, "annotations").get(annotation, "").lower() in ("true", "t", "1")
