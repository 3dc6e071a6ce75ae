"""Warning Events, which `kubectl describe` shows."""

import hashlib
from datetime import UTC, datetime

import structlog

from webhook.engine.model import Key, Object
from webhook.engine.resources import EVENT
from webhook.kube.client import FIELD_MANAGER, ApiError, Client
from webhook.syntax.text import shorten

_MAX_MESSAGE = 1024
# Forbidden, as in a namespace that is terminating; no such namespace; written by another replica; not valid.
_REFUSALS = (403, 404, 409, 422)

log = structlog.get_logger()


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


async def warn(client: Client, obj: Object, reason: str, message: str, *, recurred: bool) -> None:
    """Records a warning about an object. As in client-go, an Event that is refused is dropped and fails nothing."""
    try:
        await _record(client, obj, reason, message, recurred=recurred)
    except ApiError as error:
        if error.status not in _REFUSALS:
            raise
        log.warning("an Event was refused", namespace=Key.of(obj).namespace, reason=reason, error=str(error))


async def _record(client: Client, obj: Object, reason: str, message: str, *, recurred: bool) -> None:
    """The Event's name follows from its content, so a new leader finds the one that the last leader wrote.

    It is counted again only if the caller saw the fault go away and come back.
    """
    metadata, now = obj["metadata"], timestamp()
    digest = hashlib.sha256(f"{metadata['uid']} {reason} {message}".encode()).hexdigest()[:16]
    key = Key(metadata.get("namespace") or "default", f"{metadata['name'][:200].rstrip('.-')}.{digest}")
    if stored := await client.get(EVENT, key):
        if recurred:
            await client.patch(EVENT, stored, {"count": stored.get("count", 1) + 1, "lastTimestamp": now})
        return
    subject = {field: metadata[field] for field in ("namespace", "name", "uid") if field in metadata}
    event = {
        "metadata": {"namespace": key.namespace, "name": key.name},
        "involvedObject": {"apiVersion": obj["apiVersion"], "kind": obj["kind"], **subject},
        "type": "Warning",
        "reason": reason,
        "message": shorten(message, _MAX_MESSAGE),
        "source": {"component": FIELD_MANAGER},
        "count": 1,
        "firstTimestamp": now,
        "lastTimestamp": now,
    }
    await client.create(EVENT, event)
