"""Assesses the kinds that have no reconciler.

Config Connector alone has hundreds of kinds. Listing each once in a while costs far less than watching them all.
Somebody who fixes an object expects its Report to follow, so with Reports the kinds in use are watched in between.
"""

import asyncio
from collections.abc import Collection

import structlog

from webhook.controller.assessor import Assessor
from webhook.controller.context import Context
from webhook.controller.marks import is_ignored
from webhook.controller.sinks import GaugeSink, ReportSink
from webhook.engine.model import Key, Object, Resource
from webhook.engine.resources import NAMESPACE
from webhook.kube.client import ApiError

# Each costs a connection.
MAX_WATCHED_KINDS = 50

log = structlog.get_logger()


class Audit:
    """Lives for one term of leadership."""

    def __init__(self, context: Context, *, reconciled: Collection[Resource]) -> None:
        self._context = context
        resources = (plan.resource for plan in context.engine.plans.values() if plan.checks)
        self._kinds = [_Kind(resource, context) for resource in resources if resource not in reconciled]
        self._watches: dict[_Kind, asyncio.Task[None]] = {}

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                async for _ in self._context.rounds():
                    while not await self._sweep(tasks):
                        await asyncio.sleep(min(self._context.watch_timeout, self._context.requeue_interval))
        finally:
            for kind in self._kinds:
                self._context.metrics.forget_kind(kind.resource)

    async def _sweep(self, tasks: asyncio.TaskGroup) -> bool:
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
                    self._watches[kind] = tasks.create_task(kind.watch())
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
    def __init__(self, resource: Resource, context: Context) -> None:
        self.resource = resource
        self.reported = ReportSink(context.reports, resource)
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
        """Goes on from the last list. If the kind may not be watched or is gone, the sweeps are left to it."""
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
            if event == "DELETED":
                self._assessor.forget(Key.of(obj))
            elif event != "BOOKMARK":
                await self._assess(obj | {"apiVersion": self.resource.api_version, "kind": self.resource.kind})
            self._version = obj["metadata"]["resourceVersion"]

    async def _assess(self, obj: Object) -> None:
        if self._context.is_ours(obj) and not is_ignored(obj):
            assessment, _ = await self._assessor.assess(obj)
            await self._assessor.publish(assessment)
        else:
            self._assessor.forget(Key.of(obj))
        await asyncio.sleep(0)  # Admission shares this event loop.
