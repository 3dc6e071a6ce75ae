"""Reads the roles that IAMPolicy, IAMPartialPolicy and IAMPolicyMember objects grant."""

from collections.abc import Iterator

import msgspec

from webhook.engine.fields import Field
from webhook.engine.model import Change

GRANTING_KINDS = ("IAMPolicy", "IAMPartialPolicy", "IAMPolicyMember")


def bindings(change: Change) -> list[Field]:
    """The maps with a `role` and perhaps a `condition`. An IAMPolicyMember's spec is one."""
    spec = Field(change.new)["spec"]
    return [spec] if change.kind == "IAMPolicyMember" else spec["bindings"].items()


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
        for member in [binding] if change.kind == "IAMPolicyMember" else binding["members"].items():
            yield role, _identity(member), condition


def _identity(member: Field) -> bytes:
    if isinstance(member.value, dict):
        member = member["member"] if member["member"].value else member["memberFrom"]
    return msgspec.json.encode(member.value, order="deterministic")
