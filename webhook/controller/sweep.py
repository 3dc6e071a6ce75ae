"""Assesses the kinds that have no reconciler.

One operator can have hundreds of kinds. Listing each once in a while costs far less than watching them all.
Somebody who fixes an object expects its Report to follow, so with Reports the kinds in use are watched in between.
A costly object is put aside and read again at its namespace's turn, so that it holds up no other team's objects.
"""

import asyncio
from collections.abc import Collection
from functools import cached_property

import structlog

from webhook.controller.assessor import Assessor
from webhook.controller.context import Context
from webhook.controller.loop import Loop, Result
from webhook.controller.marks import controller_class, is_ignored
from webhook.controller.sinks import GaugeSink, ReportSink
from webhook.engine.model import Key, Object, Resource
from webhook.engine.resources import NAMESPACE
from webhook.isolation.budget import OverBudget
from webhook.isolation.limits import ChildFailed
from webhook.kube.client import ApiError

# Each costs a connection.
MAX_WATCHED_KINDS = 50

log = structlog.get_logger()


class Sweep:
    """Lives for one term of leadership."""

    def __init__(self, context: Context, *, reconciled: Collection[Resource]) -> None:
        self._context = context
        resources = context.engine.plans.checked
        self._tasks = asyncio.TaskGroup()
        self._kinds = [_Kind(resource, context, self._tasks) for resource in resources if resource not in reconciled]
        self._watches: dict[_Kind, asyncio.Task[None]] = {}

    async def run(self) -> None:
        try:
            async with self._tasks:
                async for _ in self._context.rounds():
                    while not await self._sweep():
                        await asyncio.sleep(min(self._context.watch_timeout, self._context.requeue_interval))
        finally:
            for kind in self._kinds:
                self._context.metrics.forget_kind(kind.resource)

    async def _sweep(self) -> bool:
        """False if it could not even begin."""
        try:
            groups = (await self._context.client.get_path("/apis") or {}).get("groups", [])
        except ApiError as error:
            self._failed(error, kind="")
            return False
        served = {"v1"} | {version["groupVersion"] for group in groups for version in group["versions"]}
        for kind in self._kinds:
            if watch := self._watches.pop(kind, None):
                watch.cancel()
            try:
                if kind.resource.api_version not in served:
                    kind.keep_only(())
                elif await kind.list() and self._context.reports and len(self._watches) < MAX_WATCHED_KINDS:
                    self._watches[kind] = self._tasks.create_task(kind.watch())
            except ApiError as error:
                if error.status == 404:
                    kind.keep_only(())
                else:
                    self._failed(error, kind=kind.resource.kind)
            kind.reported.all_seen()
        self._context.metrics.reconciles.labels("audit", "success").inc()
        return True

    def _failed(self, error: ApiError, *, kind: str) -> None:
        log.warning("audit failed", kind=kind, error=str(error))
        self._context.metrics.reconciles.labels("audit", "error").inc()


class _Kind:
    def __init__(self, resource: Resource, context: Context, tasks: asyncio.TaskGroup) -> None:
        self.resource = resource
        self.reported = ReportSink(context.reports, resource)
        self._tasks = tasks
        self._put_aside: set[Key] = set()
        self._context = context
        self._assessor = Assessor(context, [GaugeSink(context.metrics, resource), self.reported])
        self._metadata_only = resource == NAMESPACE
        self._version = ""

    async def list(self) -> bool:
        """Whether there are any objects."""
        context, seen = self._context, set()
        pages = context.client.pages(self.resource, context.namespace, metadata_only=self._metadata_only)
        async for objects, self._version in pages:
            for obj in objects:
                seen.add(Key.of(obj))
                await self._assess(obj)
        self.keep_only(seen)
        return bool(seen)

    async def watch(self) -> None:
        """Goes on from the last list. It ends if the kind may not be watched or is gone; the sweeps still cover it."""
        while True:
            try:
                if not self._version:
                    await self.list()
                await self._follow()
            except ApiError as error:
                if error.status in (403, 404):
                    return
                self._version = ""
            await asyncio.sleep(1 if self._version else self._context.watch_timeout)

    def keep_only(self, keys: Collection[Key]) -> None:
        self._context.metrics.forget_kind(self.resource, keep=keys)
        self.reported.keep_only(keys)

    async def _follow(self) -> None:
        context, query = self._context, {"resourceVersion": self._version}
        seconds = round(context.watch_timeout)
        async for event, obj in context.watch_client.watch(
            self.resource, context.namespace, query, seconds=seconds, metadata_only=self._metadata_only
        ):
            if event == "DELETED" and Key.of(obj) not in self._put_aside:
                self._assessor.forget(Key.of(obj))
            elif event != "BOOKMARK":
                await self._assess(obj | {"apiVersion": self.resource.api_version, "kind": self.resource.kind})
            self._version = obj["metadata"]["resourceVersion"]

    @cached_property
    def _costly(self) -> Loop:
        """Made on first use, since few of the hundreds of kinds ever need one."""
        loop = Loop(self._assess_costly)
        self._tasks.create_task(loop.run(workers=1))
        return loop

    async def _assess(self, obj: Object) -> None:
        key = Key.of(obj)
        try:
            # While an object is put aside, its later versions are too. Otherwise an older result could come last.
            if key not in self._put_aside:
                await self._publish(obj, in_place=True)
        except OverBudget:
            self._put_aside.add(key)
        except Exception as error:
            self._failed(key, error)
        if key in self._put_aside:
            self.reported.postpone(key)
            self._costly.wake(key)
        await asyncio.sleep(0)  # Admission shares this event loop.

    async def _assess_costly(self, key: Key) -> Result:
        self._put_aside.add(key)
        # A list and not a get, since that is all the access that the audit has.
        query, found = {"fieldSelector": f"metadata.name={key.name}"}, False
        pages = self._context.client.pages(self.resource, key.namespace, query, metadata_only=self._metadata_only)
        try:
            async with self._context.large_object:
                for obj in [obj async for objects, _ in pages for obj in objects]:
                    found = True
                    await self._publish(obj, in_place=False)
            if not found:
                self._assessor.forget(key)
        except Exception as error:
            self._failed(key, error)
            return Result(failed=not (isinstance(error, ApiError) and error.status == 404))
        finally:
            self._put_aside.discard(key)
            self.reported.settle(key)
        return Result()

    async def _publish(self, obj: Object, *, in_place: bool) -> None:
        if controller_class(obj) == self._context.controller_class and not is_ignored(obj):
            assessment, _ = await self._assessor.assess(obj, in_place=in_place)
            await self._assessor.publish(assessment)
        else:
            self._assessor.forget(Key.of(obj))

    def _failed(self, key: Key, error: Exception) -> None:
        """The failure stays with its object. Only our own errors are sure not to quote it."""
        cause = str(error) if isinstance(error, ApiError | ChildFailed) else type(error).__name__
        log.warning("audit failed", kind=self.resource.kind, namespace=key.namespace, error=cause)
        self._context.metrics.reconciles.labels("audit", "error").inc()
