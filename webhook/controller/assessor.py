"""The assessor: it judges a stored object, and hands what it found to sinks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import msgspec

from webhook.controller.adapter import Condition
from webhook.controller.context import Context
from webhook.controller.dependencies import Read, RecordingWorld
from webhook.engine.model import Change, Key, Object
from webhook.engine.rule import CHECKS
from webhook.engine.secret_names import Secrecy
from webhook.engine.verdict import Judged, too_costly
from webhook.isolation.limits import TooCostly


class Assessment(NamedTuple):
    obj: Object
    secrecy: Secrecy
    findings: Sequence[Judged] = ()
    condition: Condition | None = None
    # Fields to set in the status, beside the condition.
    status: Object | None = None


class Sink(Protocol):
    """Makes assessments of one kind known somewhere, and writes nothing when they have not changed."""

    async def publish(self, assessment: Assessment) -> None: ...

    def forget(self, key: Key) -> None:
        """The object is gone, or is no longer ours to speak of."""


class Assessor:
    def __init__(
        self,
        context: Context,
        sinks: Sequence[Sink],
        judge: Callable[[Sequence[Judged]], Condition | None] = lambda _: None,
    ) -> None:
        self._context = context
        self._sinks = sinks
        self._judge = judge

    async def assess(self, obj: Object, *, in_place: bool = False) -> tuple[Assessment, set[Read]]:
        """Also gives the facts that the rules read, since the assessment holds only until one of them changes.

        With `in_place`, a costly object raises `OverBudget`, and the caller need not wait for a child process.
        """
        lanes, work, namespace = self._context.lanes, partial(self._findings, obj), Key.of(obj).namespace
        try:
            findings, reads = await (lanes.on_a_stored_object if in_place else lanes.in_the_background)(work, namespace)
        except TooCostly as limit:
            findings, reads = [too_costly(limit)], set()
        return Assessment(obj, self._context.engine.secrecy(obj), findings, self._judge(findings)), reads

    def _findings(self, obj: Object) -> tuple[list[Judged], set[Read]]:
        world = RecordingWorld(self._context.world)
        verdict = self._context.engine.judge(Change.at_rest(obj), world, CHECKS)
        # Values and errors refer to parts of the object, and no sink shows them.
        findings = [msgspec.structs.replace(finding, value=None, error=None) for finding in verdict.findings]
        return findings, world.reads

    async def publish(self, assessment: Assessment) -> None:
        for sink in self._sinks:
            await sink.publish(assessment)

    def forget(self, key: Key) -> None:
        for sink in self._sinks:
            sink.forget(key)
