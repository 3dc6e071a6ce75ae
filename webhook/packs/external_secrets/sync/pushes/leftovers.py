"""Says, in the log and in an Event, what a PushSecret should have deleted and has left in a store."""

from collections.abc import Mapping
from contextlib import suppress

import structlog

from webhook.controller.context import Context
from webhook.engine.model import Key, Object
from webhook.engine.resources import EVENT, NAMESPACE
from webhook.kube import events
from webhook.kube.client import FIELD_MANAGER, ApiError
from webhook.packs.external_secrets.sync import marks
from webhook.packs.external_secrets.sync.places import digest
from webhook.packs.external_secrets.sync.pushes.records import PushEntry

_REASON = "LeftInStore"

log = structlog.get_logger()


async def is_terminating(namespace: str, context: Context) -> bool:
    stored = await context.client.get(NAMESPACE, Key("", namespace), metadata_only=True)
    return stored is None or marks.is_deleted(stored)


async def report(push_secret: Object, left: Mapping[PushEntry, str], context: Context) -> None:
    """`left` has the reason for each entry."""
    key = Key.of(push_secret)
    for entry, reason in left.items():
        log.warning("left in the store", namespace=key.namespace, name=key.name, secret=str(entry), reason=reason)
    if not left:
        return
    message = "\n".join(f"{entry} was left: {reason}" for entry, reason in left.items())
    # The log has it, and an Event that is refused must not hold up a deletion.
    with suppress(ApiError):
        if await is_terminating(key.namespace, context):
            await context.client.create(EVENT, _event_elsewhere(push_secret, message, context.system_namespace))
        else:
            await events.warn(context.client, push_secret, _REASON, message, recurred=False)


def _event_elsewhere(obj: Object, message: str, namespace: str) -> Object:
    """A namespace that is being deleted takes no Event. Only one with an `eventTime` may be outside its object's."""
    subject, now = {field: obj["metadata"][field] for field in ("namespace", "name", "uid")}, events.timestamp()
    return {
        "metadata": {"namespace": namespace, "name": f"pushsecret.{digest(subject['uid'], message)}"},
        "involvedObject": {"apiVersion": obj["apiVersion"], "kind": obj["kind"], **subject},
        "type": "Warning",
        "reason": _REASON,
        "action": "Delete",
        # Of such an Event the API server takes 1,024 bytes.
        "message": f"in namespace {subject['namespace']}, {message}".encode()[:1024].decode(errors="ignore"),
        "reportingComponent": FIELD_MANAGER,
        "reportingInstance": FIELD_MANAGER,
        "eventTime": now.replace("Z", ".000000Z"),
    }
