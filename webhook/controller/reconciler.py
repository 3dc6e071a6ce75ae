"""The one reconciler. An adapter fits it to a kind."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

import structlog

from webhook.controller import conditions
from webhook.controller.adapter import FINALIZER, KEEP, Adapter, Provisioner, ProvisioningFailed, describe
from webhook.controller.conditions import Condition, ConditionType
from webhook.controller.context import Context, is_ignored, is_set
from webhook.controller.dependencies import Dependencies, RecordingFacts
from webhook.controller.queue import WorkQueue
from webhook.core.facts import WHOLE_KIND, Source
from webhook.core.model import Key, Object
from webhook.core.verdict import Problem
from webhook.kube import events
from webhook.kube.cache import Cache
from webhook.kube.client import ApiError

_CLEANUP_POLL_SECONDS = 5

log = structlog.get_logger()


class Reconciler:
    """Lives for one term of leadership, and trusts nothing from an earlier one."""

    def __init__(self, adapter: Adapter, context: Context) -> None:
        self._adapter = adapter
        self._resource = adapter.resource
        self._context = context
        self._client = context.client
        self._queue = WorkQueue()
        self._dependencies = Dependencies()
        self._cache = Cache(
            context.watch_client,
            Source(resource=adapter.resource, keep=_without_ballast),
            watch_timeout=context.watch_timeout,
            namespace=context.namespace,
        )
        self._cache.listeners.append(self._object_changed)
        self._objects = self._cache.store.values
        # What our status writes returned, until the watch catches up with them.
        self._written: dict[Key, Object] = {}
        self._last_warnings: dict[Key, str] = {}

    async def run(self) -> None:
        listeners = {cache: partial(self._fact_changed, cache.source) for cache in self._context.caches}
        for cache, listener in listeners.items():
            cache.listeners.append(listener)
        provisioner = self._adapter.provisioner
        watches = provisioner.watches(self._objects, self._queue.add) if provisioner else []
        try:
            async with asyncio.TaskGroup() as tasks:
                for job in (self._cache.run, self._requeue_all, *watches):
                    tasks.create_task(job())
                tasks.create_task(self._queue.run(self._work, workers=self._context.workers))
        finally:
            for cache, listener in listeners.items():
                cache.listeners.remove(listener)
            self._context.metrics.forget_kind(self._resource)

    def _object_changed(self, key: Key, before: Object | None, obj: Object | None) -> None:
        if key == WHOLE_KIND:
            return
        written = self._written.pop(key, None)
        is_echo = obj and written and obj["metadata"]["resourceVersion"] == written["metadata"]["resourceVersion"]
        # The status that reports a failure must not cut its back-off short.
        can_wait = obj and before and self._queue.is_failing(key) and _without_status(obj) == _without_status(before)
        if not (is_echo or can_wait):
            self._queue.add(key)

    def _fact_changed(self, source: Source[Any], key: Key, before: object, after: object) -> None:
        for affected in self._dependencies.affected(source, key, before, after):
            self._queue.add(affected)

    async def _requeue_all(self) -> None:
        while True:
            await asyncio.sleep(self._context.requeue_interval)
            for key in self._objects:
                self._queue.add(key)

    async def _work(self, key: Key) -> None:
        obj, outcome = self._written.get(key) or self._objects.get(key), "success"
        try:
            await self._reconcile(key, obj)
            self._queue.succeeded(key)
        except Exception as error:
            outcome = "conflict" if isinstance(error, ApiError) and error.status == 409 else "error"
            self._queue.retry(key, at_least=error.retry_after if isinstance(error, ProvisioningFailed) else 0)
            if outcome == "error" and obj is not None:
                self._log_failure(obj, error)
        self._context.metrics.reconciles.labels(self._resource.kind, outcome).inc()

    async def _reconcile(self, key: Key, obj: Object | None) -> None:
        if obj is None or not self._context.is_ours(obj):
            return self._forget(key)
        if "deletionTimestamp" in obj["metadata"]:
            self._context.metrics.forget(self._resource, key)
            return await self._finalize(key, obj)
        if is_ignored(obj):
            return self._forget(key)

        facts = RecordingFacts(self._context.facts)
        problems = self._context.assess(obj, facts)
        self._dependencies.record(key, facts.reads)
        self._context.metrics.record(self._resource, key, obj, problems)
        if self._adapter.condition_type is None:
            return await self._warn(obj, Condition(not problems, "RuleViolated", describe(problems)))
        return await self._update(obj, self._adapter.condition_type, problems)

    async def _update(self, obj: Object, condition_type: ConditionType, problems: Sequence[Problem]) -> None:
        condition = self._adapter.judge([problem for problem in problems if problem.blocks_readiness])
        finalizers, provisioner = obj["metadata"].get("finalizers", []), self._adapter.provisioner
        if condition is not None or provisioner is None or condition_type.operator_finalizer in finalizers:
            return await self._report(obj, condition)
        if FINALIZER not in finalizers:
            # Before anything is created, so that nothing can leak. This write brings the object back here.
            await self._client.patch(self._resource, obj, {"metadata": {"finalizers": [*finalizers, FINALIZER]}})
            return None
        try:
            condition, status = await provisioner.provision(obj)
        except (ApiError, ProvisioningFailed) as error:
            await self._report_failure(obj, provisioner, error)
            raise
        return await self._report(obj, condition, status)

    async def _finalize(self, key: Key, obj: Object) -> None:
        finalizers, provisioner = obj["metadata"].get("finalizers", []), self._adapter.provisioner
        if FINALIZER not in finalizers:
            return None
        # An object that is ignored must still be able to go.
        if not is_set(obj, KEEP) and not is_ignored(obj):
            if provisioner is None:
                message = f"the provisioner is off: turn it on to clean up, or remove the finalizer {FINALIZER}"
                return await self._report(obj, Condition(False, "ProvisionerOff", message))
            try:
                if not await provisioner.clean_up(obj):
                    return self._queue.add_after(key, _CLEANUP_POLL_SECONDS)
            except (ApiError, ProvisioningFailed) as error:
                await self._report_failure(obj, provisioner, error)
                raise
        remaining = [finalizer for finalizer in finalizers if finalizer != FINALIZER]
        await self._client.patch(self._resource, obj, {"metadata": {"finalizers": remaining}})
        return None

    async def _report_failure(self, obj: Object, provisioner: Provisioner, error: Exception) -> None:
        if not (isinstance(error, ApiError) and error.status == 409):
            await self._report(obj, provisioner.failure(error, deleting="deletionTimestamp" in obj["metadata"]))

    async def _report(self, obj: Object, condition: Condition | None, fields: Object | None = None) -> None:
        """Writes the status if it differs, with the resourceVersion that it was read at, and warns of a False."""
        assert self._adapter.condition_type is not None
        stored = obj.get("status") or {}
        listed = conditions.updated(
            obj, self._adapter.condition_type, condition, take_over=self._context.take_over, now=events.timestamp()
        )
        status = {**stored, **(fields or {})} | ({"conditions": listed} if listed or "conditions" in stored else {})
        status = {field: value for field, value in status.items() if value is not None}
        if status != stored:
            cached = self._objects.get(key := Key.of(obj))
            written = await self._client.update_status(self._resource, {**obj, "status": status})
            if self._objects.get(key) is cached:
                self._written[key] = written
        await self._warn(obj, condition)

    async def _warn(self, obj: Object, condition: Condition | None) -> None:
        key = Key.of(obj)
        warning = "" if condition is None or condition.holds else f"{obj['metadata']['uid']} {condition.message}"
        earlier = self._last_warnings.get(key)
        # An Event names its object, so one whose name is a secret gets none.
        if condition and warning and warning != earlier and not self._context.engine.has_secret_name(obj):
            await events.warn(self._client, obj, condition.reason, condition.message, recurred=earlier is not None)
        self._last_warnings[key] = warning

    def _forget(self, key: Key) -> None:
        self._dependencies.record(key, set())
        self._context.metrics.forget(self._resource, key)
        self._last_warnings.pop(key, None)

    def _log_failure(self, obj: Object, error: Exception) -> None:
        engine, expected = self._context.engine, isinstance(error, ApiError | ProvisioningFailed)
        hidden = engine.has_secret_name(obj)
        (log.warning if expected else log.error)(
            "reconcile failed",
            kind=self._resource.kind,
            namespace=Key.of(obj).namespace,
            name=engine.display_name(obj),
            error=type(error).__name__ if hidden else str(error),
            exc_info=not (expected or hidden),
        )


def _without_status(obj: Object) -> Object:
    return {**obj, "status": None, "metadata": {**obj["metadata"], "resourceVersion": None, "managedFields": None}}


def _without_ballast(obj: Object) -> Object:
    """Drops the two copies of itself that an object carries. Neither is ever written back."""
    metadata = obj["metadata"]
    metadata.get("annotations", {}).pop("kubectl.kubernetes.io/last-applied-configuration", None)
    metadata["managedFields"] = [
        each for each in metadata.get("managedFields", ()) if "f:status" in each.get("fieldsV1", {})
    ]
    return obj
