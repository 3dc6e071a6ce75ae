"""From the body of a request to the body of its answer."""

import time
import traceback
from typing import Any

import msgspec
import structlog

from webhook.engine.engine import Engine
from webhook.engine.facts import Facts, ReadNeeded, Source
from webhook.engine.model import Change
from webhook.engine.verdict import MALFORMED, Verdict
from webhook.server import response, review
from webhook.server.live import LiveReads, ReadFailed, time_allowed
from webhook.server.metrics import AdmissionMetrics
from webhook.syntax.text import printable, shorten

# The labels of a request whose kind has no rules, or that was never decoded.
OTHER = "other"
_MAX_LOGGED = 253

log = structlog.get_logger()


class Answer(msgspec.Struct):
    body: bytes
    outcome: str
    kind: str = OTHER
    operation: str = OTHER
    status: int = 200


class Deferred(msgspec.Struct):
    """A request that waits for a live read. It is decoded again afterwards, so only its bytes stay in memory."""

    source: Source[Any]
    name: str
    api_version: str
    uid: str
    kind: str
    operation: str


class Admission:
    def __init__(self, engine: Engine, facts: Facts, metrics: AdmissionMetrics, live: LiveReads | None = None) -> None:
        """`live` is needed when `facts` may ask for a read."""
        self._engine = engine
        self._facts = facts
        self._metrics = metrics
        self._live = live
        self._steps = {"mutate": engine.mutate, "validate": engine.validate}

    def answer(self, route: str, body: bytes, facts: Facts | None = None) -> Answer | Deferred:
        kind = operation = OTHER
        try:
            decoded = review.decode(body)
            request = decoded.request
            operation = request.operation or ("CREATE" if request.old_object is None else "UPDATE")
            group, version, name = review.kind_of(request)
            kind = name if (group, name) in self._engine.plans else OTHER
            if operation in ("DELETE", "CONNECT") or request.sub_resource or (kind == OTHER and name):
                allowed = response.AdmissionResponse(request.uid, True)
                return Answer(response.encode(decoded.api_version, allowed), "allowed", kind, operation)
            change = review.change_of(decoded, group, version, name)
            verdict = self._steps[route](change, facts or self._facts)
        except ReadNeeded as needed:
            return Deferred(needed.source, needed.name, decoded.api_version, request.uid, kind, operation)
        except review.MalformedReview as error:
            log.info("denied", uid=error.uid, route=route, kind=kind, operation=operation, rules=[MALFORMED])
            denial = response.denied(error.uid, f"[{MALFORMED}] {printable(str(error))}")
            return Answer(response.encode(error.api_version, denial), "denied", kind, operation)
        except review.NotAReview as error:
            return refusal(400, f"the body is not an AdmissionReview: {shorten(printable(str(error)), 500)}")

        if verdict.findings:
            self._record(route, request.uid, operation, change, verdict)
        answered = response.for_verdict(request.uid, verdict, change.new)
        outcome = "denied" if not answered.allowed else "defaulted" if answered.patch else "allowed"
        return Answer(response.encode(decoded.api_version, answered), outcome, kind, operation)

    async def resume(self, route: str, body: bytes, deferred: Deferred, query_string: bytes, started: float) -> Answer:
        """Makes the reads that `answer` asked for. Raises `Overloaded` when too many are under way."""
        assert self._live is not None
        deadline, facts = started + time_allowed(query_string), self._facts
        while True:
            try:
                seconds = deadline - time.monotonic()
                facts = await self._live.confirm(facts, deferred.source, deferred.name, seconds=seconds)
            except ReadFailed as error:
                log.warning("could not decide", uid=deferred.uid, route=route, kind=deferred.kind, error=str(error))
                failure = response.unavailable(
                    deferred.uid, f"{printable(str(error))}; nothing was guessed, so try again"
                )
                return Answer(
                    response.encode(deferred.api_version, failure), "error", deferred.kind, deferred.operation
                )
            answer = self.answer(route, body, facts)
            if isinstance(answer, Answer):
                return answer
            deferred = answer

    def _record(self, route: str, uid: str, operation: str, change: Change, verdict: Verdict) -> None:
        self._metrics.count_findings(verdict.findings)
        for finding in verdict.findings:
            if finding.error and finding.crashed:
                # The frames alone: an exception's text may quote the object.
                frames = "".join(traceback.format_tb(finding.error.__traceback__, -5))
                log.error("rule crashed", uid=uid, rule=finding.rule, error=type(finding.error).__name__, frames=frames)
        # Messages quote the object's values, so only the rules are logged.
        (log.debug if verdict.allowed else log.info)(
            "warned" if verdict.allowed else "denied",
            uid=uid,
            route=route,
            kind=change.kind,
            operation=operation,
            namespace=shorten(change.namespace, _MAX_LOGGED),
            name=shorten(self._engine.display_name(change.new, change.old), _MAX_LOGGED),
            user=shorten(change.user, _MAX_LOGGED),
            rules=sorted({finding.rule for finding in verdict.findings if finding.denies or verdict.allowed}),
        )


def refusal(status: int, detail: str) -> Answer:
    """An HTTP error, for a request with no uid to answer to."""
    return Answer(msgspec.json.encode({"detail": detail}), "shed" if status == 429 else "invalid", status=status)
