"""Tells whether a token is ours. Names are global in Teleport, so objects in several clusters can ask for one."""

from webhook.engine.model import Object
from webhook.packs.teleport.marks import ORIGIN, ORIGIN_LABEL, OWNER_LABEL
from webhook.packs.teleport.sync import status, tokens
from webhook.packs.teleport.sync.tctl import JoinToken
from webhook.syntax.text import quote


def objection(obj: Object, held: JoinToken, wanted: JoinToken) -> str:
    """Why the object may neither replace nor delete `held`. Empty if it may."""
    labels, us = held.metadata.labels, wanted.metadata.labels[OWNER_LABEL]
    owner = labels.get(OWNER_LABEL)
    if labels.get(ORIGIN_LABEL) != ORIGIN:
        whose = "that does not come from Kubernetes"
    elif owner and owner != us:
        whose = f"that belongs to another cluster or namespace, {quote(owner)}"
    elif not owner and not _was_written_for(obj, held, wanted):
        whose = "that names no owner and has another spec"
    else:
        return ""
    return (
        f"Teleport has a token of this name {whose}; use another name, or give that token the labels "
        f"{ORIGIN_LABEL}={ORIGIN} and {OWNER_LABEL}={us} to let this object replace it"
    )


def _was_written_for(obj: Object, held: JoinToken, wanted: JoinToken) -> bool:
    """Teleport's operator and earlier releases mark no owner, so the object's status or the token's spec must tell."""
    differing = {path for path in tokens.differences(held, wanted) if path[0] == "spec"}
    if status.says_invalid(obj):
        # An earlier release said only this of a token that it had written and that Teleport stored without a field.
        differing -= {*tokens.dropped(held, wanted)}
    return status.says_owned(obj) or not differing
