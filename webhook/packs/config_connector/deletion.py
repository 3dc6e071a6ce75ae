"""What Config Connector does in the cloud when an object is pruned."""

import json

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Change, Finding
from webhook.packs.config_connector.catalog import GROUP_SUFFIX, Catalog
from webhook.packs.config_connector.rules import keys, placement

# With one of these, Config Connector empties a resource that Google would otherwise refuse to delete.
_FORCING = (keys.PREFIX + "force-destroy", keys.PREFIX + "delete-contents-on-destroy")
# The spellings of Go's `strconv.ParseBool`.
_TRUE = ("1", "t", "T", "true", "True", "TRUE")
# A name is unique among all projects for these kinds, and for any other within its parent and these fields of the spec.
_NAMED_GLOBALLY = ("StorageBucket", "Project")
_SCOPES = ("location", "region", "zone", "clusterRef", "datasetRef", "instanceRef", "keyRingRef", "routerRef")
# The object's name means nothing to Google for these kinds. The fields say which resource it is.
_WITHOUT_A_NAME = {
    "DNSRecordSet": ("managedZoneRef", "name", "type"),
    "IAMPartialPolicy": ("resourceRef", "bindings"),
    "IAMPolicy": ("resourceRef",),
    "IAMPolicyMember": ("resourceRef", "role", "member", "memberFrom", "condition"),
}
_ABANDON_FIRST = f"first merge the annotation {keys.DELETION_POLICY}: abandon, and remove the object in a later change"


def manages_a_cloud_resource(group: str) -> bool:
    """The `core` groups hold the settings of Config Connector itself."""
    return group.endswith(GROUP_SUFFIX) and not f".{group}".endswith(f".core{GROUP_SUFFIX}")


def is_abandoned(change: Change) -> bool:
    return change.annotations.get(keys.DELETION_POLICY) == "abandon"


def cloud_resource(change: Change, catalog: Catalog) -> object:
    """The same for two objects that manage one cloud resource, and None where that cannot be told."""
    kind = catalog.get(change.group, change.kind)
    try:
        spec = Field(change.new)["spec"]
        name, fields = spec["resourceID"].text() or change.name, spec.mapping()
        parent = kind and placement.parent_of(change, kind)
    except Malformed:
        return None
    if change.kind in _NAMED_GLOBALLY:
        return change.kind, name
    identifying = [fields.get(field) for field in _WITHOUT_A_NAME.get(change.kind, _SCOPES)]
    # Where no parent is known, objects of one namespace have the same one.
    owner = parent.id if parent else ("namespace", change.namespace)
    return change.kind, owner, change.kind in _WITHOUT_A_NAME or name, json.dumps(identifying, sort_keys=True)


def on_removal(stored: Change, heir: str) -> Finding | None:
    """`heir` names an object that stays and manages the same cloud resource, if there is one."""
    if is_abandoned(stored):
        return None
    message = "this object is gone, and pruning it deletes "
    message += f"the cloud resource that {heir} goes on to manage" if heir else "its cloud resource"
    if forcing := [key for key in _FORCING if stored.annotations.get(key) in _TRUE]:
        message += f", with all the data in it, since it has {forcing[0].removeprefix(keys.PREFIX)}"
    return Finding((), None, message, _ABANDON_FIRST if heir else f"to keep that, {_ABANDON_FIRST}")
