"""Keeps background tasks alive. One that keeps dying never ends the process, since that would end admission too.

Admission stays right without them: a cache that is not kept up grows stale, and is then not believed.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine, Mapping

import structlog
from prometheus_client import CollectorRegistry, Counter

from webhook.kube.pacing import backoff

Job = Callable[[], Coroutine[None, None, None]]

# A job that dies sooner than this after its start waits longer each time.
_QUICK_SECONDS = 60
_LONGEST_WAIT_SECONDS = 30

log = structlog.get_logger()


class Supervisor:
    def __init__(self, registry: CollectorRegistry) -> None:
        self._restarts = Counter(
            "gatehouse_task_restarts_total",
            "Background tasks that died and were restarted.",
            ["task"],
            registry=registry,
        )

    async def run(self, jobs: Mapping[str, Job]) -> None:
        """Runs jobs that are meant never to end, until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            for name, job in jobs.items():
                tasks.create_task(self._keep_alive(name, job), name=name)
            await asyncio.Event().wait()

    async def _keep_alive(self, name: str, job: Job) -> None:
        deaths = 0
        while True:
            started = time.monotonic()
            try:
                # A job's own timeouts cancel the task that it runs in. In a task of its own, they cannot be mistaken
                # below for a request to stop.
                await asyncio.create_task(job())
                log.error("a background task ended", task=name)
            except Exception:
                log.exception("a background task died", task=name)
            if (task := asyncio.current_task()) and task.cancelling():
                # A job that fails while it is being stopped has swallowed the cancellation.
                raise asyncio.CancelledError
            deaths = deaths + 1 if time.monotonic() - started < _QUICK_SECONDS else 1
            self._restarts.labels(name).inc()
            await asyncio.sleep(backoff(deaths, first=0.1, longest=_LONGEST_WAIT_SECONDS))
