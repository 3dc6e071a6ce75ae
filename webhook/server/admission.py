"""Answers a request: at once where it can, and else after live reads or from a child process."""

import asyncio
import time
from functools import partial

import structlog

from webhook.engine.engine import Engine
from webhook.engine.facts import Facts
from webhook.engine.verdict import TOO_COSTLY
from webhook.isolation.budget import OverBudget
from webhook.isolation.child import ChildFailed, TooCostly
from webhook.isolation.lanes import Lanes, TenantIsBusy
from webhook.isolation.limits import MAX_BYTES_IN_PLACE, MAX_WAITING_PER_TENANT
from webhook.server import response
from webhook.server.decision import OTHER, Answer, Deferred, Record, decide, refusal
from webhook.server.envelope import Envelope, envelope_of
from webhook.server.live import LiveReads, ReadFailed, time_allowed
from webhook.server.metrics import AdmissionMetrics
from webhook.server.throttle import Throttle
from webhook.syntax.text import printable

# Such a request is seldom costly, so it gets a second try before it has to wait for a child.
_SMALL_BYTES = 16 * 1024

log = structlog.get_logger()


class Admission:
    def __init__(
        self,
        engine: Engine,
        facts: Facts,
        metrics: AdmissionMetrics,
        live: LiveReads | None = None,
        lanes: Lanes | None = None,
    ) -> None:
        """`live` is needed when `facts` may ask for a read. `lanes` is given where other work shares them."""
        self._engine = engine
        self._facts = facts
        self._metrics = metrics
        self._live = live
        self._lanes = lanes or Lanes(engine.sources)
        self._throttle = Throttle()

    def answer(self, route: str, body: bytes) -> Answer | Deferred | None:
        """Never waits. What is no `Answer` goes to `resume`; None stands for a request that is costly."""
        result = self._in_place(route, body, self._facts)
        if isinstance(result, Answer) and result.record:
            self._report(route, result, result.record)
        return result

    async def resume(
        self, route: str, body: bytes, pending: Deferred | None, query_string: bytes, started: float
    ) -> Answer:
        """Raises `Overloaded` when too many live reads are under way."""
        deadline, facts = started + time_allowed(query_string), self._facts
        result: Answer | Deferred | None = pending
        while not isinstance(result, Answer):
            if result is None:
                result = await self._apart(route, body, facts, deadline)
                continue
            assert self._live is not None
            try:
                facts = await self._live.confirm(facts, result.source, result.name, seconds=deadline - time.monotonic())
            except ReadFailed as error:
                log.warning("could not decide", uid=result.uid, route=route, kind=result.kind, error=str(error))
                failure = response.unavailable(
                    result.uid, f"{printable(str(error))}; nothing was guessed, so try again"
                )
                return Answer(response.encode(result.api_version, failure), "error", result.kind, result.operation)
            result = self._in_place(route, body, facts)
        if result.record:
            self._report(route, result, result.record)
        return result

    def shed(self, start_of_body: bytes, reason: str) -> Answer | None:
        """Asks for a retry inside a review, if the uid can be found. After a 429, a hook that fails open admits."""
        envelope = envelope_of(start_of_body)
        return envelope and self._unavailable(envelope, reason, "shed")

    def _in_place(self, route: str, body: bytes, facts: Facts) -> Answer | Deferred | None:
        if len(body) > MAX_BYTES_IN_PLACE:
            return None
        try:
            tries = 2 if len(body) <= _SMALL_BYTES else 1
            return self._lanes.budget.run(decide, self._engine, route, body, facts, tries=tries)
        except OverBudget:
            return None

    async def _apart(self, route: str, body: bytes, facts: Facts, deadline: float) -> Answer | Deferred:
        envelope = envelope_of(body)
        if envelope is None:
            return refusal(400, "the body is not an AdmissionReview: request.uid was not found")
        self._metrics.isolated.inc()
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                work = partial(decide, self._engine, route, body, facts)
                return await self._lanes.apart(work, tenant=envelope.namespace or envelope.user)
        except TooCostly as limit:
            message = f"[{TOO_COSTLY}] judging this object takes {limit}; make it smaller, or split it into several"
            answer = self._answer(envelope, response.denied(envelope.uid, message), "denied")
            answer.record = Record(
                envelope.uid, [(TOO_COSTLY, True)], {"namespace": envelope.namespace, "user": envelope.user}
            )
            return answer
        except TenantIsBusy:
            reason = f"{MAX_WAITING_PER_TENANT} large objects of this namespace or user already wait to be judged"
            return self._unavailable(envelope, reason, "shed")
        except TimeoutError:
            return self._unavailable(
                envelope, "this large object could not be judged within the call's timeout", "shed"
            )
        except ChildFailed as error:
            log.error("could not decide", uid=envelope.uid, route=route, error=str(error))
            return self._unavailable(envelope, f"this large object could not be judged: {error}", "error")

    def _unavailable(self, envelope: Envelope, reason: str, outcome: str) -> Answer:
        return self._answer(envelope, response.unavailable(envelope.uid, f"{reason}; try again"), outcome)

    def _answer(self, envelope: Envelope, answered: response.AdmissionResponse, outcome: str) -> Answer:
        kind = envelope.kind if (envelope.group, envelope.kind) in self._engine.plans else OTHER
        operation = envelope.operation if envelope.operation in ("CREATE", "UPDATE") else OTHER
        return Answer(response.encode(envelope.api_version, answered), outcome, kind, operation)

    def _report(self, route: str, answer: Answer, record: Record) -> None:
        self._metrics.count_findings(record.findings, crashed=[crash.rule for crash in record.crashes])
        for crash in record.crashes:
            log.error("rule crashed", uid=record.uid, **crash._asdict())
        write = {"uid": record.uid, "route": route, "kind": answer.kind, "operation": answer.operation} | record.subject
        cause = (record.subject.get("user"), record.subject.get("namespace"), record.softened)
        if answer.outcome == "denied":
            log.info("denied", **write, rules=sorted({rule for rule, denies in record.findings if denies}))
        elif record.softened and (skipped := self._throttle.admit(cause)) is not None:
            log.info("would have denied", **write, rules=list(record.softened), skipped=skipped)
        else:
            log.debug("warned", **write, rules=sorted({rule for rule, _ in record.findings}))
