"""Encodes the answer to an AdmissionReview."""

import re
from collections.abc import Sequence
from typing import Literal

import msgspec

from webhook.engine import patch
from webhook.engine.model import Edit
from webhook.engine.verdict import Judged, Verdict
from webhook.server.limits import MAX_FINDING_LENGTH, MAX_FINDINGS_LISTED, MAX_WARNINGS_LENGTH
from webhook.syntax.text import printable, shorten

# With `force`, Flux deletes and recreates an object whose error holds either phrase. That would delete a database.
_RECREATES_UNDER_FLUX = re.compile(r"(?<=is)\s(?=immutable)|(?<=immutable)\s(?=field)", re.IGNORECASE)

_encode = msgspec.json.Encoder().encode


class RetryDetails(msgspec.Struct, rename="camel"):
    retry_after_seconds: int


class Status(msgspec.Struct, omit_defaults=True):
    code: int
    reason: str
    message: str
    details: RetryDetails | None = None


class AdmissionResponse(msgspec.Struct, rename="camel", omit_defaults=True):
    uid: str
    allowed: bool
    status: Status | None = None
    patch_type: Literal["JSONPatch"] | None = None
    patch: bytes | None = None
    warnings: list[str] | None = None
    audit_annotations: dict[str, str] | None = None


class AnsweredReview(msgspec.Struct, rename="camel"):
    api_version: str
    kind: str
    response: AdmissionResponse


def encode(api_version: str, response: AdmissionResponse) -> bytes:
    return _encode(AnsweredReview(api_version, "AdmissionReview", response))


def for_verdict(uid: str, verdict: Verdict) -> AdmissionResponse:
    response = AdmissionResponse(uid, True)
    if verdict.findings:
        if denials := [finding for finding in verdict.findings if finding.denies]:
            response = denied(uid, _list(denials))
        response.warnings = _warnings([finding for finding in verdict.findings if not finding.denies]) or None
    if verdict.edits and response.allowed:
        response.patch_type, response.patch = "JSONPatch", _encode(patch.operations(verdict.change.new, verdict.edits))
        response.audit_annotations = {"defaults": _record(verdict.edits)}
    return response


def denied(uid: str, message: str) -> AdmissionResponse:
    return AdmissionResponse(uid, False, Status(403, "Forbidden", _harmless(message)))


def unavailable(uid: str, message: str) -> AdmissionResponse:
    """The API server passes this on with Retry-After. An HTTP error in its place would admit under `Ignore`."""
    return AdmissionResponse(uid, False, Status(503, "ServiceUnavailable", _harmless(message), RetryDetails(1)))


def _harmless(message: str) -> str:
    return _RECREATES_UNDER_FLUX.sub("-", message)


def _line(finding: Judged) -> str:
    return shorten(printable(str(finding)), MAX_FINDING_LENGTH)


def _list(denials: Sequence[Judged]) -> str:
    lines = [_line(finding) for finding in denials[:MAX_FINDINGS_LISTED]]
    if len(denials) == 1:
        return lines[0]
    more = f", the first {len(lines)}" if len(lines) < len(denials) else ""
    return "\n  ".join([f"{len(denials)} problems{more}:", *lines])


def _warnings(findings: Sequence[Judged]) -> list[str]:
    lines: list[str] = []
    length = 0
    for finding in findings:
        line = _harmless(_line(finding))
        length += len(line)
        if length > MAX_WARNINGS_LENGTH:
            return [*lines, f"and {len(findings) - len(lines)} more; `gatehouse check` lists them"]
        lines.append(line)
    return lines


def _record(edits: Sequence[Edit]) -> str:
    return _encode(
        [{"field": ".".join(edit.path), "value": edit.value, "from": edit.source} for edit in edits]
    ).decode()
