"""Tells who wrote a field: the object's author, Config Connector's controller, or a mutating webhook."""

from itertools import takewhile

import msgspec

from webhook.engine.model import ABSENT, LAST_APPLIED, Change, Object, Path, is_exported, metadata_map, value_at
from webhook.packs.config_connector.rules import keys

CONTROLLER = "cnrm-controller-manager"


def is_filled_in(change: Change, path: Path) -> bool:
    """Whether the controller may have copied the field's value from the cloud, and the change leaves it so."""
    if change.old is None:
        return only_the_controller_wrote(change.new, path)
    return value_at(change.old, path) == value_at(change.new, path) and only_the_controller_wrote(change.old, path)


def only_the_controller_wrote(stored: Object, path: Path) -> bool:
    if _managers(stored, ("spec",)):
        return _managers(stored, path) == {CONTROLLER}
    # `kubectl get` leaves out the managed fields. Under `merge`, any field may then be the controller's.
    return is_exported(stored) and metadata_map(stored, "annotations").get(keys.STATE_INTO_SPEC) == "merge"


def a_webhook_wrote(obj: Object, path: Path) -> bool:
    """The API server records the managers before it calls the mutating webhooks, so what those add has none."""
    return bool(_managers(obj, ())) and not _managers(obj, path)


def last_applied(change: Change) -> Object | None:
    """The manifest as kubectl last applied it, if the object has a readable copy."""
    try:
        return msgspec.json.decode(change.annotations.get(LAST_APPLIED, ""), type=dict)
    except (ValueError, RecursionError):
        return None


def _managers(obj: Object, path: Path) -> set[str]:
    """Those who wrote the field or a part of it. Config Connector's lists are each owned as a whole."""
    entries = value_at(obj, ("metadata", "managedFields"))
    owned = ("fieldsV1", *(f"f:{step}" for step in takewhile(lambda step: isinstance(step, str), path)))
    owning = (each for each in entries if value_at(each, owned) is not ABSENT) if isinstance(entries, list) else ()
    return {str(each.get("manager")) for each in owning}
