"""A long-running process: its probes, its background jobs, and the order in which they stop."""

import asyncio
import contextlib
import gc
import signal
from collections.abc import Awaitable, Callable
from functools import partial

import structlog
import uvloop
from prometheus_client import CollectorRegistry, Gauge, ProcessCollector, disable_created_metrics

from webhook.engine.mode_exceptions import Exceptions
from webhook.engine.settings import Settings
from webhook.runtime.logs import configure_logs
from webhook.runtime.settings import ProcessSettings, TelemetrySettings
from webhook.runtime.supervisor import Job, Supervisor
from webhook.server.listener import Listener, bind
from webhook.server.probes import probes_app

log = structlog.get_logger()


def run_daemon(settings: Settings, assemble: Callable[["Daemon", Settings], Awaitable[None]]) -> None:
    """`assemble` adds the parts, and raises `InputError` for a setting that cannot be used."""

    async def main() -> None:
        daemon = Daemon()
        async with daemon.on_exit:
            await assemble(daemon, settings)
            address = settings[ProcessSettings].metrics_addr
            probes = Listener(probes_app(daemon.waiting_for, daemon.registry), bind(address.host, address.port))
            # Modules and rules live as long as the process. Going through them would make each full collection take
            # twice an object's budget, and so send ordinary objects to a child. The collector stays on for all else.
            gc.freeze()
            try:
                await daemon.run(probes)
            except Exception:
                log.exception("stopping, because a part of Gatehouse cannot go on")
                raise SystemExit(1) from None

    configure_logs(settings[TelemetrySettings])
    disable_created_metrics()  # type: ignore[no-untyped-call]
    uvloop.run(main())


class Daemon:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        Gauge("gatehouse_ready", "1 while /readyz succeeds.", registry=self.registry).set_function(
            lambda: not self.waiting_for()
        )
        self.supervisor = Supervisor(self.registry)
        self.on_exit = contextlib.AsyncExitStack()
        # These are stopped first, so that another replica leads while this one still drains.
        self.leading: dict[str, Job] = {}
        self._jobs: dict[str, Job] = {}
        self._awaited: list[tuple[str, asyncio.Event]] = []
        self._webhook: Listener | None = None
        self._may_listen = asyncio.Event()
        self._shutdown_delay = 0.0
        self._stopping = asyncio.Event()

    def add(self, name: str, job: Job, *, ready: asyncio.Event) -> None:
        """Keeps the job running. The process is not ready before `ready` is set."""
        # Two packs may each keep a cache of one kind.
        self._jobs[f"{name} {len(self._jobs)}" if name in self._jobs else name] = job
        self._awaited.append((name, ready))

    def show(self, exceptions: Exceptions) -> None:
        """Logs what is surprising about them, and exports which have lapsed."""
        for notice in exceptions.notices():
            log.warning(notice)
        lapsed = Gauge(
            "gatehouse_exception_lapsed",
            "1 for an exception that is past its date, and 0 for any other.",
            ["exception", "reason"],
            registry=self.registry,
        )
        for entry in exceptions.entries:
            lapsed.labels(entry.number, entry.reason).set_function(partial(exceptions.has_lapsed, entry))

    def serve(self, webhook: Listener, *, once: asyncio.Event, shutdown_delay: float) -> None:
        self._webhook, self._may_listen, self._shutdown_delay = webhook, once, shutdown_delay

    def waiting_for(self) -> list[str]:
        """An outage of the API server is not among these: it would make every replica unready at once."""
        if self._stopping.is_set():
            return ["shutting down"]
        pending = [name for name, event in self._awaited if not event.is_set()]
        return pending or (["listener"] if self._webhook and not self._webhook.started else [])

    async def run(self, probes: Listener) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._stop, number)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(probes.listen())
            background = tasks.create_task(self.supervisor.run(self._jobs))
            leading = tasks.create_task(self.supervisor.run(self.leading))
            serving = tasks.create_task(self._serve())
            announcing = tasks.create_task(self._announce(probes))

            await self._stopping.wait()
            announcing.cancel()
            leading.cancel()
            if self._webhook and self._webhook.started:
                self._webhook.stop(after=self._shutdown_delay)
            else:
                serving.cancel()
            await asyncio.wait([serving, leading])
            background.cancel()
            probes.stop()

    async def _serve(self) -> None:
        if self._webhook:
            await self._may_listen.wait()
            await self._webhook.listen()

    async def _announce(self, probes: Listener) -> None:
        for _, event in self._awaited:
            await event.wait()
        log.info("ready", **({"webhook": self._webhook.address} if self._webhook else {}), metrics=probes.address)

    def _stop(self, number: int) -> None:
        log.info("shutting down", signal=signal.Signals(number).name)
        if number == signal.SIGINT:
            self._shutdown_delay = 0
        self._stopping.set()
