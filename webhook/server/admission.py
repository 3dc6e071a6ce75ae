"""Answers a request: at once where it can, and else at its turn, after live reads or from a child process."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import structlog

from webhook.engine.deletions import CONTENTS, NamespaceContents
from webhook.engine.engine import Engine
from webhook.engine.resources import NAMESPACE
from webhook.engine.rule import CHECKS, Stage
from webhook.engine.verdict import TOO_COSTLY, too_costly
from webhook.engine.world import World
from webhook.isolation.budget import OverBudget
from webhook.isolation.lanes import Lanes, NoTurn
from webhook.isolation.limits import MAX_BYTES_IN_PLACE, ChildFailed, TooCostly
from webhook.isolation.turns import Tenant
from webhook.server import response
from webhook.server.decision import OTHER, Answer, Deferred, Record, decide, refusal, undecided_delete
from webhook.server.envelope import Envelope, envelope_of
from webhook.server.limits import SEARCH_SHARE, TURN_SECONDS
from webhook.server.live import ConfirmedWorld, LiveReads, OverItsShare, ReadFailed
from webhook.server.metrics import AdmissionMetrics
from webhook.server.throttle import Throttle
from webhook.syntax.text import printable

NO_TURN = "this namespace or user sends more than its share of what Gatehouse can judge"
_NO_UID = refusal(400, "the body is not an AdmissionReview: request.uid was not found")
# About what sending a live read and taking its answer cost the event loop.
_SECONDS_FOR_A_READ = 0.0005

# Reads the contents of a Namespace for a user, as far as it can in so many seconds.
Search = Callable[[str, str, float], Awaitable[NamespaceContents]]

log = structlog.get_logger()


def patience(deadline: float) -> float:
    """How long a request may wait for a turn.

    About half of its time is kept for the work, or a backlog would start one child after another just to end each.
    It varies, so that a flood is not shed and sent again all at once.
    """
    return min(TURN_SECONDS, (deadline - time.monotonic()) / 2) * random.uniform(0.75, 1.25)


class Admission:
    def __init__(
        self,
        engine: Engine,
        world: World,
        metrics: AdmissionMetrics,
        live: LiveReads | None = None,
        lanes: Lanes | None = None,
        *,
        confirm: bool = False,
        search: Search | None = None,
    ) -> None:
        """`live` is needed when `world` may ask for a read. `lanes` is given where other work shares them.

        With `confirm`, /mutate takes no namespace from the cache. It then also runs the checks that rest on one, so
        that /validate need not read it again.
        """
        self._engine = engine
        self._world = {"mutate": ConfirmedWorld(world, always=True) if confirm else world, "validate": world}
        defaults = frozenset({Stage.DEFAULT, Stage.IN_CLUSTER, *([Stage.EARLY_CHECK] if confirm else [])})
        self._decide = {
            "mutate": partial(decide, engine, defaults),
            "validate": partial(decide, engine, CHECKS, in_a_cluster=search is not None),
        }
        self._metrics = metrics
        self._live = live
        self._search = search
        self._lanes = lanes or Lanes([*engine.sources, CONTENTS])
        self.turns = self._lanes.turns
        self._throttle = Throttle()

    def answer(self, route: str, body: bytes) -> Answer | Deferred | None:
        """Never waits. What is no `Answer` goes to `resume`; None stands for a request that needs a turn."""
        if len(body) > MAX_BYTES_IN_PLACE or not self.turns.is_free:
            return None
        try:
            result: Answer | Deferred = self.turns.at_once(
                self._lanes.budget.run, self._decide[route], body, self._world[route]
            )
        except OverBudget:
            return None
        if isinstance(result, Answer) and result.record:
            self._report(route, result, result.record)
        return result

    async def resume(
        self, route: str, body: bytes, pending: Deferred | None, tenant: Tenant, deadline: float
    ) -> Answer:
        """Raises `Overloaded` when too many live reads are under way."""
        world = self._world[route]
        result = pending or await self._at_its_turn(route, body, world, tenant, deadline)
        while isinstance(result, Deferred):
            try:
                world = await self._with_what_it_needs(world, result, tenant, deadline - time.monotonic())
            except OverItsShare:
                return self.shed(body, NO_TURN) or _NO_UID
            except ReadFailed as error:
                log.warning("could not decide", uid=result.uid, route=route, kind=result.kind, error=str(error))
                if result.operation == "DELETE" and (envelope := envelope_of(body)):
                    return self._unavailable(envelope, printable(str(error)), "error")
                failure = response.unavailable(
                    result.uid, f"{printable(str(error))}; nothing was guessed, so try again"
                )
                return Answer(response.encode(result.api_version, failure), "error", result.kind, result.operation)
            result = await self._at_its_turn(route, body, world, tenant, deadline)
        if result.record:
            self._report(route, result, result.record)
        return result

    def shed(self, start_of_body: bytes, reason: str) -> Answer | None:
        """Asks for a retry inside a review, if the uid can be found. After a 429, a hook that fails open admits."""
        envelope = envelope_of(start_of_body)
        return envelope and self._unavailable(envelope, reason, "shed")

    async def _with_what_it_needs(self, world: World, needed: Deferred, tenant: Tenant, seconds: float) -> World:
        if needed.source is CONTENTS and self._search:
            # A search is long, so it takes none of the seats for the reads on which creates wait.
            contents = await self._search(needed.name, tenant.user, seconds * SEARCH_SHARE)
            return ConfirmedWorld(world, confirmed={(CONTENTS, needed.name): contents})
        assert self._live is not None
        if not self._live.shares_a_read(needed.source, needed.name):
            self.turns.charge(tenant, _SECONDS_FOR_A_READ)
        return await self._live.confirm(world, needed.source, needed.name, seconds=seconds, user=tenant.user)

    async def _at_its_turn(
        self, route: str, body: bytes, world: World, tenant: Tenant, deadline: float
    ) -> Answer | Deferred:
        work = partial(self._decide[route], body, world)
        try:
            if len(body) <= MAX_BYTES_IN_PLACE:
                with suppress(OverBudget):
                    return await self._lanes.in_place(work, tenant, patience=patience(deadline))
            return await self._apart(route, body, work, tenant, deadline)
        except NoTurn:
            return self.shed(body, NO_TURN) or _NO_UID

    async def _apart(
        self, route: str, body: bytes, work: Callable[[], Answer | Deferred], tenant: Tenant, deadline: float
    ) -> Answer | Deferred:
        envelope = envelope_of(body)
        if envelope is None:
            return _NO_UID
        self._metrics.isolated.inc()
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                return await self._lanes.apart(work, tenant, patience=patience(deadline))
        except TooCostly as limit:
            if envelope.operation == "DELETE":
                return undecided_delete(f"judging this delete takes {limit}", "error", self._kind(envelope))
            answer = self._answer(envelope, response.denied(envelope.uid, str(too_costly(limit))), "denied")
            answer.record = Record(
                envelope.uid, [(TOO_COSTLY, True)], {"namespace": envelope.namespace, "user": envelope.user}
            )
            return answer
        except TimeoutError:
            return self._unavailable(
                envelope, "this large object could not be judged within the call's timeout", "shed"
            )
        except ChildFailed as error:
            log.error("could not decide", uid=envelope.uid, route=route, error=str(error))
            return self._unavailable(envelope, f"this large object could not be judged: {error}", "error")

    def _unavailable(self, envelope: Envelope, reason: str, outcome: str) -> Answer:
        # The hook for Namespaces fails open, and one that went unjudged could be left half deleted.
        is_a_namespace = (envelope.group, envelope.kind) == (NAMESPACE.group, NAMESPACE.kind)
        if envelope.operation == "DELETE" and not (is_a_namespace and self._engine.deletions.protects):
            return undecided_delete(reason, outcome, self._kind(envelope))
        return self._answer(envelope, response.unavailable(envelope.uid, f"{reason}; try again"), outcome)

    def _answer(self, envelope: Envelope, answered: response.AdmissionResponse, outcome: str) -> Answer:
        operation = envelope.operation if envelope.operation in ("CREATE", "UPDATE", "DELETE") else OTHER
        return Answer(response.encode(envelope.api_version, answered), outcome, self._kind(envelope), operation)

    def _kind(self, envelope: Envelope) -> str:
        return envelope.kind if (envelope.group, envelope.kind) in self._engine.plans.kinds else OTHER

    def _report(self, route: str, answer: Answer, record: Record) -> None:
        self._metrics.count_findings(record.findings, crashed=[crash.rule for crash in record.crashes])
        for crash in record.crashes:
            log.error("rule crashed", uid=record.uid, **crash._asdict())
        write = {"uid": record.uid, "route": route, "kind": answer.kind, "operation": answer.operation} | record.subject
        cause = (record.subject.get("user"), record.subject.get("namespace"), record.softened)
        if answer.outcome == "denied":
            log.info("denied", **write, rules=sorted({rule for rule, denies in record.findings if denies}))
        elif answer.operation == "DELETE":
            # Never throttled: this may be the only trace of who deleted what.
            log.info("warned of a delete", **write, rules=sorted({rule for rule, _ in record.findings}))
        elif record.softened and (skipped := self._throttle.admit(cause)) is not None:
            log.info("would have denied", **write, rules=list(record.softened), skipped=skipped)
        else:
            log.debug("warned", **write, rules=sorted({rule for rule, _ in record.findings}))
