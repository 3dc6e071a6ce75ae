"""Decodes an AdmissionReview."""

from typing import Annotated, Any, Literal

import msgspec

from webhook.engine.model import Change, Op, labels_and_annotations, metadata_text, type_of
from webhook.server.envelope import envelope_of
from webhook.server.limits import MAX_UID_LENGTH, MAX_VALUES
from webhook.syntax.nesting import MAX_DEPTH, may_nest_too_deeply, nests_too_deeply
from webhook.syntax.text import quote

_TOO_DEEP = f"the object nests more than {MAX_DEPTH} levels deep"


class GroupVersionKind(msgspec.Struct):
    group: str = ""
    version: str = ""
    kind: str = ""


class UserInfo(msgspec.Struct):
    username: str = ""


class AdmissionRequest(msgspec.Struct, rename="camel"):
    """Only `uid` is required. `kind` and `namespace` default to what the object says."""

    uid: Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_UID_LENGTH)]
    operation: Literal["CREATE", "UPDATE", "DELETE", "CONNECT"] | None = None
    kind: GroupVersionKind | None = None
    sub_resource: str | None = None
    namespace: str | None = None
    user_info: UserInfo | None = None
    dry_run: bool | None = None
    object: Any = None
    old_object: Any = None


class AdmissionReview(msgspec.Struct, rename="camel"):
    api_version: Literal["admission.k8s.io/v1", "admission.k8s.io/v1beta1"]
    kind: Literal["AdmissionReview"]
    request: AdmissionRequest


class _UnreadRequest(AdmissionRequest):
    object: msgspec.Raw = msgspec.Raw()
    old_object: msgspec.Raw = msgspec.Raw()


class _UnreadReview(AdmissionReview):
    request: _UnreadRequest


class NotAReview(Exception):
    """The body is no AdmissionReview, so there is no uid to answer to."""


class MalformedReview(Exception):
    """A review whose object cannot be judged. It must get a denial: on an HTTP error, a fail-open hook admits it."""

    def __init__(self, api_version: str, uid: str, reason: str) -> None:
        super().__init__(reason)
        self.api_version = api_version
        self.uid = uid


_decode = msgspec.json.Decoder(AdmissionReview).decode


def decode(body: bytes) -> AdmissionReview:
    if len(body) > MAX_VALUES and sum(map(body.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise _without_decoding(body, f"the review holds more than {MAX_VALUES:,} values")
    try:
        review = _decode(body)
    except RecursionError:
        raise _without_decoding(body, _TOO_DEEP) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if _is_a_review_but_for_its_objects(body):
            raise _without_decoding(body, f"the object cannot be decoded: {error}") from None
        raise NotAReview(str(error) if body else "it is empty") from None
    if may_nest_too_deeply(body) and nests_too_deeply(review.request.object):
        raise MalformedReview(review.api_version, review.request.uid, _TOO_DEEP)
    return review


def kind_of(request: AdmissionRequest) -> tuple[str, str, str]:
    """The group, version and kind."""
    if (stated := request.kind) and stated.kind:
        return stated.group, stated.version, stated.kind
    obj = request.object or request.old_object
    return type_of(obj) if isinstance(obj, dict) else ("", "", "")


def change_of(review: AdmissionReview, group: str, version: str, kind: str) -> Change:
    """The write that a CREATE or an UPDATE describes."""
    request = review.request
    new, old = request.object, None if request.operation == "CREATE" else request.old_object
    fault = ""
    if not isinstance(new, dict):
        fault = f"request.object must be a map, not {quote(new)}"
    elif not kind:
        fault = "neither the request nor the object names a kind"
    elif not isinstance(old, dict) and (old is not None or request.operation == "UPDATE"):
        fault = f"request.oldObject of an UPDATE must be a map, not {quote(old)}"
    if fault:
        raise MalformedReview(review.api_version, request.uid, fault)
    namespace = request.namespace or metadata_text(new, "namespace")
    user = request.user_info.username if request.user_info else ""
    op = Op.CREATE if old is None else Op.UPDATE
    return Change(op, group, version or type_of(new)[1], kind, namespace, new, old, user, *labels_and_annotations(new))


def delete_of(request: AdmissionRequest, group: str, version: str, kind: str) -> Change:
    """The name is the stored object's, since the request for a whole collection has none."""
    old, user = request.old_object, request.user_info.username if request.user_info else ""
    namespace = request.namespace or metadata_text(old, "namespace")
    return Change(Op.DELETE, group, version, kind, namespace, old, None, user, *labels_and_annotations(old))


def _is_a_review_but_for_its_objects(body: bytes) -> bool:
    """Well-formed JSON can still be unreadable, with a number that is out of range or half of a surrogate pair."""
    # The decoder refuses such a half even in a part that it skips, so every surrogate becomes another character.
    without_surrogates = body.replace(rb"\ud", rb"\u0").replace(rb"\uD", rb"\u0")
    try:
        msgspec.json.decode(without_surrogates, type=_UnreadReview)
    except RecursionError:
        return True
    except (msgspec.DecodeError, UnicodeDecodeError):
        return False
    return True


def _without_decoding(body: bytes, reason: str) -> Exception:
    if envelope := envelope_of(body):
        return MalformedReview(envelope.api_version, envelope.uid, reason)
    return NotAReview(f"{reason}, and request.uid was not found")
