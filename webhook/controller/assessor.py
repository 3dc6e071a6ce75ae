"""The assessor: it judges a stored object, and hands what it found to sinks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import msgspec

from webhook.controller.adapter import Condition
from webhook.controller.context import Context
from webhook.controller.dependencies import Read, RecordingFacts
from webhook.engine.model import Finding, Key, Object
from webhook.engine.secret_names import Secrecy
from webhook.engine.verdict import TOO_COSTLY
from webhook.isolation.child import TooCostly


class Assessment(NamedTuple):
    obj: Object
    secrecy: Secrecy
    findings: Sequence[Finding] = ()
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
        judge: Callable[[Sequence[Finding]], Condition | None] = lambda _: None,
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
            finding = Finding(
                (), None, f"judging this object takes {limit}", "make it smaller, or split it into several"
            )
            findings, reads = [msgspec.structs.replace(finding, rule=TOO_COSTLY, blocks_readiness=True)], set()
        return Assessment(obj, self._context.engine.secrecy(obj), findings, self._judge(findings)), reads

    def _findings(self, obj: Object) -> tuple[list[Finding], set[Read]]:
        facts = RecordingFacts(self._context.facts)
        findings = [
            # Values and errors refer to parts of the object, and no sink shows them.
            msgspec.structs.replace(finding, value=None, error=None)
            for finding in self._context.engine.assess(obj, facts)
            # A rule that could not decide because a namespace is not cached yet has found no fault in the object.
            if finding.error is None or finding.crashed
        ]
        return findings, facts.reads

    async def publish(self, assessment: Assessment) -> None:
        for sink in self._sinks:
            await sink.publish(assessment)

    def forget(self, key: Key) -> None:
        for sink in self._sinks:
            sink.forget(key)
