"""Counts the violations of the kinds that have no reconciler.

Config Connector alone has hundreds of kinds. Listing each once in a while costs far less than watching them all.
"""

import asyncio
from collections.abc import Collection

import structlog

from webhook.controller.assessor import Assessor
from webhook.controller.context import Context
from webhook.controller.marks import is_ignored
from webhook.controller.sinks import GaugeSink
from webhook.engine.model import Key, Resource
from webhook.engine.resources import NAMESPACE
from webhook.kube.client import ApiError

log = structlog.get_logger()


class Audit:
    def __init__(self, context: Context, *, reconciled: Collection[Resource]) -> None:
        self._context = context
        self._resources = [
            plan.resource for plan in context.engine.plans.values() if plan.checks and plan.resource not in reconciled
        ]

    async def run(self) -> None:
        try:
            while True:
                await self._sweep()
                await asyncio.sleep(self._context.requeue_interval)
        finally:
            for resource in self._resources:
                self._context.metrics.forget_kind(resource)

    async def _sweep(self) -> None:
        try:
            groups = (await self._context.client.get_path("/apis") or {}).get("groups", [])
        except ApiError as error:
            return self._failed(error, kind="")
        served = {"v1"} | {version["groupVersion"] for group in groups for version in group["versions"]}
        for resource in self._resources:
            try:
                if resource.api_version in served:
                    await self._count(resource)
                else:
                    self._context.metrics.forget_kind(resource)
            except ApiError as error:
                if error.status == 404:
                    self._context.metrics.forget_kind(resource)
                else:
                    self._failed(error, kind=resource.kind)
        self._context.metrics.reconciles.labels("audit", "success").inc()
        return None

    async def _count(self, resource: Resource) -> None:
        context, seen = self._context, set()
        assessor = Assessor(context, [GaugeSink(context.metrics, resource)])
        async for objects, _ in context.client.pages(resource, context.namespace, metadata_only=resource == NAMESPACE):
            for obj in objects:
                if context.is_ours(obj) and not is_ignored(obj):
                    seen.add(Key.of(obj))
                    assessment, _ = await assessor.assess(obj)
                    await assessor.publish(assessment)
                await asyncio.sleep(0)  # Admission shares this event loop.
        context.metrics.forget_kind(resource, keep=seen)

    def _failed(self, error: ApiError, *, kind: str) -> None:
        log.warning("audit failed", kind=kind, error=str(error))
        self._context.metrics.reconciles.labels("audit", "error").inc()
