"""Reads the roles that objects grant, and to whom."""

from collections.abc import Iterator

import msgspec

from webhook.engine.fields import Field
from webhook.engine.model import Change

GRANTING_KINDS = ("IAMPolicy", "IAMPartialPolicy", "IAMPolicyMember")
# These grant access outside IAM's policies. Each has the fields in which one of its entries may name who gets it.
ACCESS_LISTS = {
    "BigQueryDataset": ("specialGroup", "iamMember"),
    "BigQueryDatasetAccess": ("specialGroup", "iamMember"),
    "StorageBucketAccessControl": ("entity",),
    "StorageDefaultObjectAccessControl": ("entity",),
}
EVERYONE = ("allUsers", "allAuthenticatedUsers")
HIERARCHY = ("Project", "Folder", "Organization")


def bindings(change: Change) -> list[Field]:
    """The maps with a `role` and perhaps a `condition`. The spec of a kind that makes a single grant is one."""
    spec = Field(change.new)["spec"]
    if change.kind == "BigQueryDataset":
        return spec["access"].items()
    return spec["bindings"].items() if change.kind in ("IAMPolicy", "IAMPartialPolicy") else [spec]


def grantees(change: Change, binding: Field) -> list[Field]:
    """Each is text in an IAMPolicy, and otherwise a map with `member` or `memberFrom`."""
    return [binding] if change.kind == "IAMPolicyMember" else binding["members"].items()


def members(change: Change, binding: Field) -> list[Field]:
    """The members that a binding or an entry of an access list names as text."""
    if change.kind in ACCESS_LISTS:
        return [binding[name] for name in ACCESS_LISTS[change.kind]]
    listed = grantees(change, binding)
    return listed if change.kind == "IAMPolicy" else [each["member"] for each in listed]


def adds_a_grant(change: Change) -> bool:
    if change.old is None or change.kind not in GRANTING_KINDS or change.new.get("spec") == change.old.get("spec"):
        return False
    stored = set(_grants(change.as_stored(change.old)))
    # A condition on a role that the member had without one only narrows it.
    return any(stored.isdisjoint({(role, who, when), (role, who, "")}) for role, who, when in _grants(change))


def _grants(change: Change) -> Iterator[tuple[str, bytes, str]]:
    """Each role with one member, and the expression of its condition."""
    for binding in bindings(change):
        role, condition = binding["role"].text(), binding["condition"]["expression"].text()
        for member in grantees(change, binding):
            yield role, _identity(member), condition


def _identity(member: Field) -> bytes:
    if isinstance(member.value, dict):
        member = member["member"] if member["member"].value else member["memberFrom"]
    return msgspec.json.encode(member.value, order="deterministic")
