"""Where assessments go: the gauge, the Reports, the object's status, and Events."""

from collections.abc import Collection

from webhook.controller import conditions
from webhook.controller.adapter import Adapter
from webhook.controller.assessor import Assessment
from webhook.controller.metrics import ControllerMetrics
from webhook.controller.objects import Objects
from webhook.controller.reports import Faulty, Reports
from webhook.engine.model import Key, Resource, metadata_map
from webhook.kube import events
from webhook.kube.client import Client


class GaugeSink:
    def __init__(self, metrics: ControllerMetrics, resource: Resource) -> None:
        self._metrics = metrics
        self._resource = resource

    async def publish(self, assessment: Assessment) -> None:
        obj, rules = assessment.obj, {finding.rule for finding in assessment.findings}
        labels = assessment.secrecy.entries(metadata_map(obj, "labels")) if rules else {}
        self._metrics.record(self._resource, Key.of(obj), rules, labels)

    def forget(self, key: Key) -> None:
        self._metrics.forget(self._resource, key)


class ReportSink:
    """Holds back every Report from when it is made until `all_seen`. Without `reports` it records nothing."""

    def __init__(self, reports: Reports | None, resource: Resource) -> None:
        self._is_on = reports is not None
        self._reports = reports or Reports()
        self._resource = resource
        self._reports.expect(resource)

    async def publish(self, assessment: Assessment) -> None:
        key = Key.of(assessment.obj)
        if self._is_on and assessment.findings:
            name, uid = assessment.secrecy.name(key.name), assessment.obj["metadata"]["uid"]
            self._reports.record(self._resource, key, Faulty.of(name, uid, assessment.findings))
        else:
            self.forget(key)

    def forget(self, key: Key) -> None:
        self._reports.record(self._resource, key, None)

    def keep_only(self, keys: Collection[Key]) -> None:
        for key in self._reports.keys_of(self._resource):
            if key not in keys:
                self.forget(key)

    def postpone(self, key: Key) -> None:
        self._reports.postpone(self._resource, key)

    def settle(self, key: Key) -> None:
        self._reports.settle(self._resource, key)

    def all_seen(self) -> None:
        """Each stored object of the kind has been assessed once, or postponed."""
        self._reports.all_seen(self._resource)


class StatusSink:
    """Writes with the resourceVersion that the object was read at, so a status never describes a later spec."""

    def __init__(self, adapter: Adapter, objects: Objects, *, take_over: bool) -> None:
        self._adapter = adapter
        self._objects = objects
        self._take_over = take_over

    async def publish(self, assessment: Assessment) -> None:
        obj, stored = assessment.obj, assessment.obj.get("status") or {}
        fields = dict(assessment.status or {})
        if self._adapter.condition_type:
            listed = conditions.updated(
                obj,
                self._adapter.condition_type,
                assessment.condition,
                has_operator=self._adapter.has_operator(obj),
                take_over=self._take_over,
                now=events.timestamp(),
            )
            if listed or "conditions" in stored:
                fields["conditions"] = listed
        if any(stored.get(name) != value for name, value in fields.items()):
            status = {name: value for name, value in (stored | fields).items() if value is not None}
            await self._objects.update_status({**obj, "status": status})

    def forget(self, key: Key) -> None:
        """The status goes with its object."""


class EventSink:
    """Warns of a False condition, each time that its message changes."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._last_warnings: dict[Key, int | None] = {}

    async def publish(self, assessment: Assessment) -> None:
        obj, condition, key = assessment.obj, assessment.condition, Key.of(assessment.obj)
        # A hash, since a message can list hundreds of findings.
        warning = None if condition is None or condition.holds else hash((obj["metadata"]["uid"], condition.message))
        # An Event names its object, so one whose name is a secret gets none.
        if condition and warning and warning != self._last_warnings.get(key) and not assessment.secrecy:
            await events.warn(
                self._client, obj, condition.reason, condition.message, recurred=key in self._last_warnings
            )
        self._last_warnings[key] = warning

    def forget(self, key: Key) -> None:
        self._last_warnings.pop(key, None)
