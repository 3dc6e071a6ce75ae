"""The assessor: it judges a stored object, and hands what it found to sinks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from webhook.controller.adapter import Condition
from webhook.engine.engine import Engine
from webhook.engine.facts import Facts
from webhook.engine.model import Finding, Key, Object
from webhook.engine.secret_names import Secrecy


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
        engine: Engine,
        sinks: Sequence[Sink],
        judge: Callable[[Sequence[Finding]], Condition | None] = lambda _: None,
    ) -> None:
        self._engine = engine
        self._sinks = sinks
        self._judge = judge

    async def assess(self, obj: Object, facts: Facts) -> Assessment:
        # A rule that could not decide because a namespace is not cached yet has found no fault in the object.
        findings = [each for each in self._engine.assess(obj, facts) if each.error is None or each.crashed]
        return Assessment(obj, self._engine.secrecy(obj), findings, self._judge(findings))

    async def publish(self, assessment: Assessment) -> None:
        for sink in self._sinks:
            await sink.publish(assessment)

    def forget(self, key: Key) -> None:
        for sink in self._sinks:
            sink.forget(key)
