"""Starts the listeners and the background jobs together, and stops them in the right order."""

import asyncio
import contextlib
import signal
from pathlib import Path
from socket import socket

import structlog
import uvloop
from prometheus_client import CollectorRegistry, Gauge, ProcessCollector, disable_created_metrics

from webhook.controller.certificates.folder import FolderKeeper
from webhook.engine.facts import StoredFacts
from webhook.engine.settings import Settings
from webhook.kube.credentials import Credentials
from webhook.runtime.cluster import Cluster
from webhook.runtime.engines import build_engine
from webhook.runtime.logs import configure_logs
from webhook.runtime.settings import ServerSettings, TelemetrySettings, TlsSettings
from webhook.runtime.supervisor import Job, Supervisor
from webhook.server.admission import Admission
from webhook.server.app import WebhookApp
from webhook.server.listener import Listener, bind
from webhook.server.live import LiveReads
from webhook.server.metrics import AdmissionMetrics
from webhook.server.probes import probes_app
from webhook.server.tls import ServingCertificate

log = structlog.get_logger()


def run(settings: Settings) -> None:
    configure_logs(settings[TelemetrySettings])
    disable_created_metrics()  # type: ignore[no-untyped-call]
    uvloop.run(_run(settings))


async def _run(settings: Settings) -> None:
    credentials = None
    if not settings[ServerSettings].facts:
        credentials = Credentials(settings[ServerSettings].kubeconfig)
        await credentials.load()
    manager = Manager(settings, credentials)
    try:
        await manager.run()
    except Exception:
        log.exception("stopping, because a part of Gatehouse cannot go on")
        raise SystemExit(1) from None


class Manager:
    def __init__(self, settings: Settings, credentials: Credentials | None) -> None:
        """Raises `InputError` for a setting that cannot be used, before anything has started."""
        server, registry = settings[ServerSettings], CollectorRegistry()
        ProcessCollector(registry=registry)
        engine = build_engine(settings)
        metrics = AdmissionMetrics(registry)
        self._supervisor = Supervisor(registry)
        self._shutdown_delay = float(server.shutdown_delay)
        self._stopping = asyncio.Event()
        self._jobs: dict[str, Job] = {}
        self._awaited: dict[str, asyncio.Event] = {}

        self._cluster = credentials and Cluster(settings, credentials, engine, registry, self._supervisor)
        if self._cluster:
            admission = Admission(engine, self._cluster.facts, metrics, LiveReads(self._cluster.read_live, metrics))
            for cache in self._cluster.caches:
                name = f"{cache.source.resource.kind} cache"
                self._jobs[name], self._awaited[name] = cache.run, cache.synced
        else:
            from webhook.loader.reader import read_facts

            admission = Admission(
                engine, StoredFacts.of(engine.sources, read_facts(server.facts, engine), complete=True), metrics
            )

        webhook_socket = bind(server.bind_address, server.port)
        probes_socket = bind(server.metrics_addr.host, server.metrics_addr.port)
        self._addresses = {"webhook": _address(webhook_socket), "metrics": _address(probes_socket)}
        certificate = ServingCertificate(registry, settings[TlsSettings].client_ca_file)
        self._awaited["certificate"] = certificate.loaded
        if self._cluster and settings[TlsSettings].tls_mode != "files":
            self._jobs["certificate"] = self._cluster.certificate_job(certificate.offer)
        else:
            self._jobs["certificate"] = FolderKeeper(Path(settings[TlsSettings].cert_dir), certificate.offer).run
        self._webhook = Listener(WebhookApp(admission, metrics), webhook_socket, certificate.listening_context)
        ready = Gauge("gatehouse_ready", "1 while /readyz succeeds.", registry=registry)
        ready.set_function(lambda: not self._waiting_for())
        self._probes = Listener(probes_app(self._waiting_for, registry), probes_socket)

    async def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._stop, number)
        async with contextlib.AsyncExitStack() as stack:
            if self._cluster:
                stack.push_async_callback(self._cluster.close)
            tasks = await stack.enter_async_context(asyncio.TaskGroup())
            tasks.create_task(self._probes.listen())
            background = tasks.create_task(self._supervisor.run(self._jobs))
            reconciling = tasks.create_task(
                self._supervisor.run({"leader": self._cluster.reconcile} if self._cluster else {})
            )
            serving = tasks.create_task(self._serve())

            await self._stopping.wait()
            # The Lease goes first, so that another replica leads while this one still drains.
            reconciling.cancel()
            if self._webhook.started:
                self._webhook.stop(after=self._shutdown_delay)
            else:
                serving.cancel()
            await asyncio.wait([serving, reconciling])
            background.cancel()
            self._probes.stop()

    async def _serve(self) -> None:
        await self._awaited["certificate"].wait()
        async with asyncio.TaskGroup() as tasks:
            announcing = tasks.create_task(self._announce())
            await self._webhook.listen()
            announcing.cancel()

    async def _announce(self) -> None:
        for event in self._awaited.values():
            await event.wait()
        log.info("ready", **self._addresses)

    def _waiting_for(self) -> list[str]:
        """An outage of the API server is not among these: it would make every replica unready at once."""
        if self._stopping.is_set():
            return ["shutting down"]
        pending = [name for name, event in self._awaited.items() if not event.is_set()]
        return pending or ([] if self._webhook.started else ["listener"])

    def _stop(self, number: int) -> None:
        log.info("shutting down", signal=signal.Signals(number).name)
        if number == signal.SIGINT:
            self._shutdown_delay = 0
        self._stopping.set()


def _address(sock: socket) -> str:
    host, port = sock.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
