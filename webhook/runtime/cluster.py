"""Wires up everything that needs a cluster: the caches, the Lease, the reconcilers and the certificate's Secret."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial

from prometheus_client import CollectorRegistry

from webhook.controller.adapter import Adapter
from webhook.controller.audit import Audit
from webhook.controller.certificates.rotation import Policy
from webhook.controller.certificates.secret import SecretKeeper
from webhook.controller.context import Context
from webhook.controller.marks import DEFAULT_CLASS
from webhook.controller.metrics import ControllerMetrics
from webhook.controller.reconciler import Reconciler
from webhook.engine.engine import Engine
from webhook.engine.facts import Store, StoredFacts
from webhook.engine.model import Key, Resource
from webhook.engine.settings import Settings
from webhook.kube.cache import Cache
from webhook.kube.client import ApiError, Client
from webhook.kube.credentials import Credentials
from webhook.kube.facts import CachedFacts, read_live
from webhook.kube.lease import Lease
from webhook.kube.pacing import RateLimit
from webhook.runtime.settings import ADAPTERS, ReconcilerSettings, ServerSettings, TelemetrySettings, TlsSettings
from webhook.runtime.supervisor import Job, Supervisor


class Cluster:
    def __init__(
        self,
        settings: Settings,
        credentials: Credentials,
        engine: Engine,
        registry: CollectorRegistry,
        supervisor: Supervisor,
    ) -> None:
        self._settings = settings
        self._credentials = credentials
        self._supervisor = supervisor
        self._clients: list[Client] = []
        self._namespace = settings[ServerSettings].system_namespace or credentials.namespace
        reconcilers = settings[ReconcilerSettings]

        watch_client, watch_timeout = self._client(), settings[ServerSettings].watch_timeout
        self.caches = [
            Cache(watch_client, source, watch_timeout=watch_timeout)
            for source in engine.sources
            if not source.only_in_files
        ]
        stores = [
            *(cache.store for cache in self.caches),
            *(Store(each) for each in engine.sources if each.only_in_files),
        ]
        self.facts = CachedFacts(stores)
        # A client of its own and no rate limit, so that admission never queues behind the reconcilers.
        self.read_live = partial(read_live, self._client())

        self._lease = self._new_lease() if reconcilers.enable_leader_election else None
        self._rate_limit = RateLimit(reconcilers.client_qps or 50, reconcilers.client_burst or 100)
        extended = settings[TelemetrySettings].enable_extended_metric_labels
        self._context = Context(
            settings=settings,
            engine=engine,
            facts=StoredFacts(stores),
            caches=self.caches,
            client=self._client(self._may_call),
            watch_client=watch_client,
            metrics=ControllerMetrics(registry, self.caches, extended=extended),
            system_namespace=self._namespace,
            namespace=reconcilers.namespace,
            controller_class=reconcilers.controller_class or DEFAULT_CLASS,
            workers=reconcilers.concurrent,
            requeue_interval=reconcilers.requeue_interval,
            watch_timeout=watch_timeout,
            take_over=reconcilers.take_over_conditions,
        )
        self._provisioners = {
            adapter.name: provisioning.start(self._context)
            for adapter in ADAPTERS
            if (provisioning := adapter.provisioning)
            and (not provisioning.switch or settings.given.get(provisioning.switch))
        }

    async def close(self) -> None:
        for client in self._clients:
            await client.close()

    def certificate_job(self, offer: Callable[[bytes, bytes], None]) -> Job:
        tls = self._settings[TlsSettings]
        host = f"{tls.service_name}.{self._namespace}.svc"
        policy = Policy([host], timedelta(seconds=tls.ca_lifetime), timedelta(seconds=tls.certificate_lifetime))
        return SecretKeeper(
            self._client(),
            Key(self._namespace, tls.tls_secret),
            offer,
            policy=policy if tls.tls_mode == "self-managed" else None,
            inject=tls.tls_mode != "cert-manager",
            watch_timeout=self._settings[ServerSettings].watch_timeout,
        ).run

    async def reconcile(self) -> None:
        """Runs the reconcilers whenever this replica leads."""
        for cache in self.caches:
            await cache.synced.wait()
        await (self._lease.run(self._lead) if self._lease else self._lead())

    async def _lead(self) -> None:
        context = self._context
        jobs: dict[str, Job] = {
            adapter.name: partial(self._run_reconciler, adapter)
            for adapter in ADAPTERS
            if self._settings.given.get(adapter.switch, True)
            and (adapter.name in self._provisioners or self._has_checks(adapter.resource))
        }
        if self._settings[ReconcilerSettings].enable_audit_reconciler:
            jobs["audit"] = Audit(context, reconciled=[adapter.resource for adapter in ADAPTERS]).run
        with context.metrics.leader.track_inprogress():
            await self._supervisor.run(jobs)

    async def _run_reconciler(self, adapter: Adapter) -> None:
        await Reconciler(adapter, self._provisioners.get(adapter.name), self._context).run()

    def _has_checks(self, resource: Resource) -> bool:
        return bool(self._context.engine.plans[resource.group, resource.kind].checks)

    async def _may_call(self) -> None:
        await self._rate_limit.wait()
        if self._lease and not self._lease.held:
            raise ApiError(0, "this replica no longer leads")

    def _new_lease(self) -> Lease:
        settings = self._settings[ReconcilerSettings]
        # Instances that reconcile different objects must not wait for each other.
        scope = [settings.controller_class or DEFAULT_CLASS, *filter(None, [settings.namespace])]
        return Lease(
            self._client(timeout=settings.lease_duration / 3),
            Key(self._namespace, ".".join(["gatehouse", *scope])),
            identity=f"{socket.gethostname()}_{secrets.token_hex(4)}",
            duration=settings.lease_duration,
        )

    def _client(self, gate: Callable[[], Awaitable[None]] | None = None, timeout: float = 10) -> Client:
        self._clients.append(Client(self._credentials, gate=gate, timeout=timeout))
        return self._clients[-1]
