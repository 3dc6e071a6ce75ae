"""Joins the loop, the assessor and the provisioning lifecycle for one kind."""

import asyncio
from functools import partial

import structlog

from webhook.controller.adapter import Adapter, Outcome, Provisioner
from webhook.controller.assessor import Assessment, Assessor
from webhook.controller.context import Context
from webhook.controller.dependencies import Dependencies, Read, RecordingWorld
from webhook.controller.lifecycle import Lifecycle, StepFailed
from webhook.controller.loop import Loop, Result
from webhook.controller.marks import is_ignored
from webhook.controller.objects import Objects
from webhook.controller.sinks import EventSink, GaugeSink, ReportSink, StatusSink
from webhook.engine.model import Key, Object
from webhook.engine.world import World
from webhook.kube.client import ApiError

log = structlog.get_logger()


class Reconciler:
    """Lives for one term of leadership, and trusts nothing that was read in an earlier one."""

    def __init__(self, adapter: Adapter, provisioner: Provisioner | None, context: Context) -> None:
        self._adapter = adapter
        self._context = context
        self._loop = Loop(self._reconcile)
        self._objects = Objects(adapter.resource, context, self._object_changed)
        self._dependencies = Dependencies()
        self._reported = ReportSink(context.reports, adapter.resource)
        sinks = (
            GaugeSink(context.metrics, adapter.resource),
            self._reported,
            StatusSink(adapter, self._objects, take_over=context.take_over),
            EventSink(context.client),
        )
        self._assessor = Assessor(context, sinks, adapter.judge)
        self._lifecycle: Lifecycle | None = None
        if adapter.provisioning:
            self._lifecycle = Lifecycle(adapter.resource, adapter.provisioning, provisioner, context.client)

    async def run(self) -> None:
        context, wake = self._context, self._loop.wake
        watches = self._lifecycle.watches(context.cache, wake) if self._lifecycle else []
        listeners = {cache: partial(self._dependencies.wake_readers, wake, cache.store) for cache in context.caches}
        for cache, listener in listeners.items():
            cache.listeners.append(listener)
        try:
            async with asyncio.TaskGroup() as tasks:
                for cache in (self._objects.cache, *watches):
                    tasks.create_task(cache.run())
                tasks.create_task(self._wake_all_regularly())
                tasks.create_task(self._loop.run(workers=context.workers))
                await self._objects.cache.synced.wait()
                self._reported.all_seen()
        finally:
            for cache, listener in listeners.items():
                cache.listeners.remove(listener)
            context.metrics.forget_kind(self._adapter.resource)

    def _object_changed(self, key: Key, only_status: bool) -> None:
        if not self._objects.cache.synced.is_set():
            self._reported.postpone(key)
        # The status that reports a failure must not cut its back-off short.
        if not (only_status and self._loop.is_failing(key)):
            self._loop.wake(key)

    async def _wake_all_regularly(self) -> None:
        async for _ in self._context.rounds():
            for key in self._objects.all_keys():
                self._loop.wake(key)

    async def _reconcile(self, key: Key) -> Result:
        obj, outcome = None, "success"
        world = RecordingWorld(self._context.world)
        with self._dependencies.reading(key, self._loop.wake) as reads:
            try:
                async with self._objects.opened(key) as obj:
                    result = await self._bring_in_line(key, obj, world, reads)
            except Exception as error:
                outcome = "conflict" if isinstance(error, ApiError) and error.is_conflict else "error"
                result = Result(failed=True)
                if isinstance(error, StepFailed):
                    result = Result(error.retry_after, failed=True, longest_back_off=error.retry_within)
                if outcome == "error" and obj is not None:
                    self._log_failure(obj, error)
            # Also after a failure: a change to what was read may be what ends it.
            reads |= world.reads
        self._reported.settle(key)
        self._context.metrics.reconciles.labels(self._adapter.resource.kind, outcome).inc()
        return result

    async def _bring_in_line(self, key: Key, obj: Object | None, world: World, reads: set[Read]) -> Result:
        """Adds to `reads` what the rules read."""
        deleting = obj is not None and "deletionTimestamp" in obj["metadata"]
        if obj is None or (is_ignored(obj) and not deleting):
            self._forget(key)
            return Result()
        if not self._adapter.takes(obj, world, self._context.controller_class):
            self._forget(key)
            return Result((await self._lifecycle.hand_over(obj, world)).again_after if self._lifecycle else None)
        provisioning = self._adapter.provisioning
        if provisioning and not self._loop.waits_for(key, provisioning.upstream(obj, world)):
            return Result()
        if deleting:
            self._assessor.forget(key)
            assessment = Assessment(obj, self._context.engine.secrecy(obj))
        else:
            assessment, read_by_rules = await self._assessor.assess(obj)
            reads |= read_by_rules

        try:
            outcome = await self._provision(assessment, world, deleting=deleting)
        except StepFailed as failure:
            assert self._lifecycle is not None
            status = failure.status or self._lifecycle.status_for(obj, failure.condition)
            await self._assessor.publish(assessment._replace(condition=failure.condition, status=status))
            raise
        if outcome is None:
            return Result()
        # An object that is being deleted keeps its last status, unless the clean-up has something to say.
        if not deleting or outcome.condition or outcome.status:
            condition = outcome.condition or assessment.condition
            await self._assessor.publish(assessment._replace(condition=condition, status=outcome.status))
        return Result(outcome.again_after)

    async def _provision(self, assessment: Assessment, world: World, *, deleting: bool) -> Outcome | None:
        if self._lifecycle is None:
            return Outcome()
        if deleting:
            return await self._lifecycle.finalize(assessment.obj, assessment.secrecy, world)
        if self._adapter.has_operator(assessment.obj):
            return Outcome()
        if await self._lifecycle.adopt(assessment.obj):
            return None
        if any(each.blocks_readiness for each in assessment.findings):
            return Outcome(status=self._lifecycle.status_for(assessment.obj, assessment.condition))
        return await self._lifecycle.provision(assessment.obj, assessment.secrecy, world)

    def _forget(self, key: Key) -> None:
        self._loop.waits_for(key, None)
        self._assessor.forget(key)
        if self._lifecycle:
            self._lifecycle.forget(key)

    def _log_failure(self, obj: Object, error: Exception) -> None:
        key, secrecy = Key.of(obj), self._context.engine.secrecy(obj)
        expected = isinstance(error, ApiError | StepFailed)
        (log.warning if expected else log.error)(
            "reconcile failed",
            kind=self._adapter.resource.kind,
            namespace=key.namespace,
            name=secrecy.name(key.name),
            # Another program's error may quote the name in any form.
            error=type(error.__cause__ or error).__name__ if secrecy else str(error),
            exc_info=not (expected or secrecy),
        )
