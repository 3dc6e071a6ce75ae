"""Reads who sent a review and whom to answer, also where it is too large, too deep or too incomplete to decode."""

import re
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import msgspec

from webhook.isolation.limits import MAX_BYTES_IN_PLACE
from webhook.isolation.turns import Tenant
from webhook.server.limits import MAX_UID_LENGTH

V1 = "admission.k8s.io/v1"
V1BETA1 = "admission.k8s.io/v1beta1"

_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[{]++|[\]}]++|:', re.DOTALL)
_MAX_TOKENS_SEARCHED = 250_000
_UID = (b'"request"', b'"uid"')
_OBJECT = (b'"request"', b'"object"')


class Envelope(NamedTuple):
    api_version: str
    uid: str
    group: str
    kind: str
    operation: str
    namespace: str
    user: str


class _Fields(msgspec.Struct, frozen=True):
    """The fields that name a tenant, at whichever level they are. The decoder passes over all others."""

    request: "_Fields | None" = None
    namespace: str = ""
    user_info: "_Fields | None" = msgspec.field(name="userInfo", default=None)
    username: str = ""


_decode_fields = msgspec.json.Decoder(_Fields).decode


def tenant_of(body: bytes) -> Tenant:
    if len(body) <= MAX_BYTES_IN_PLACE:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            request = _decode_fields(body).request or _Fields()
            return Tenant.of_a_write(request.namespace, request.user_info.username if request.user_info else "")
    envelope = envelope_of(body)
    return Tenant.of_a_write(envelope.namespace, envelope.user) if envelope else Tenant.of_a_write("", "")


def envelope_of(body: bytes) -> Envelope | None:
    """None if it has no uid. The API server puts all of these fields before the object, so this seldom reads far."""
    found: dict[tuple[bytes, ...], bytes] = {}
    keys, depth, previous = [b""] * 3, 0, b""
    for match in islice(_TOKEN.finditer(body), _MAX_TOKENS_SEARCHED):
        token = match[0]
        if token == b":" and 0 < depth <= len(keys):
            keys[depth - 1] = previous
            if tuple(keys[:depth]) == _OBJECT and _UID in found:
                break
        elif token[:1] in b"[{]}":
            depth += len(token) if token[:1] in b"[{" else -len(token)
        elif previous == b":" and 0 < depth <= len(keys):
            found.setdefault(tuple(keys[:depth]), token)
        previous = token

    def text(*path: str) -> str:
        try:
            token = found.get(tuple(f'"{key}"'.encode() for key in path), b"")
            return msgspec.json.decode(token[: MAX_UID_LENGTH + 2], type=str)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return ""

    if not text("request", "uid"):
        return None
    return Envelope(
        V1BETA1 if text("apiVersion") == V1BETA1 else V1,
        text("request", "uid"),
        text("request", "kind", "group"),
        text("request", "kind", "kind"),
        text("request", "operation"),
        text("request", "namespace"),
        text("request", "userInfo", "username"),
    )
