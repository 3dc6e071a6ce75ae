"""Reads what the IAM kinds that grant roles have in common."""

from webhook.engine.fields import Field
from webhook.engine.model import Change

GRANTING_KINDS = ("IAMPolicy", "IAMPartialPolicy", "IAMPolicyMember")


def bindings(change: Change) -> list[Field]:
    """The maps with a `role` and perhaps a `condition`. An IAMPolicyMember's spec is one."""
    spec = Field(change.new)["spec"]
    return [spec] if change.kind == "IAMPolicyMember" else spec["bindings"].items()
