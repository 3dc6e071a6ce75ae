"""Reads whom to answer from the start of a review that is too large, too deep or too incomplete to decode."""

import re
from itertools import islice
from typing import NamedTuple

import msgspec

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
