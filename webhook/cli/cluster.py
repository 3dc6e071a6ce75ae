"""Wires up everything that needs a cluster: the caches, the Lease, the reconcilers and the certificate's Secret."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

from prometheus_client import CollectorRegistry

from webhook.cli.settings import ServeSettings
from webhook.controller import kinds
from webhook.controller.adapter import Adapter
from webhook.controller.audit import Audit
from webhook.controller.certificates.rotation import Policy
from webhook.controller.certificates.secret import SecretKeeper
from webhook.controller.connector.provisioner import ConnectorProvisioner, ProxySettings
from webhook.controller.connector.tailnet import SharedKey, TailscaleApi
from webhook.controller.context import DEFAULT_CLASS, Context
from webhook.controller.metrics import ControllerMetrics
from webhook.controller.reconciler import Reconciler
from webhook.controller.supervisor import Job, Supervisor
from webhook.core.engine import Engine
from webhook.core.errors import InputError
from webhook.core.facts import StoredFacts
from webhook.core.model import Key
from webhook.kube.cache import Cache
from webhook.kube.client import ApiError, Client
from webhook.kube.credentials import Credentials
from webhook.kube.facts import CachedFacts, read_live
from webhook.kube.lease import Lease
from webhook.kube.pacing import RateLimit


class Cluster:
    def __init__(
        self,
        settings: ServeSettings,
        credentials: Credentials,
        engine: Engine,
        registry: CollectorRegistry,
        supervisor: Supervisor,
    ) -> None:
        self._settings = settings
        self._credentials = credentials
        self._supervisor = supervisor
        self._clients: list[Client] = []
        self._namespace = settings.server.system_namespace or credentials.namespace
        provisioner, reconcilers = settings.provisioner, settings.reconcilers
        if provisioner.enable_connector_provisioner and provisioner.proxy_namespace == self._namespace:
            raise InputError("--proxy-namespace is Gatehouse's own, where the proxies could read the webhook's key")

        watch_client, watch_timeout = self._client(), settings.server.watch_timeout
        self.caches = [Cache(watch_client, source, watch_timeout=watch_timeout) for source in engine.sources]
        self.facts = CachedFacts(cache.store for cache in self.caches)
        # A client of its own and no rate limit, so that admission never queues behind the reconcilers.
        self.read_live = partial(read_live, self._client())

        self._lease = self._new_lease() if reconcilers.enable_leader_election else None
        self._rate_limit = RateLimit(reconcilers.client_qps or 50, reconcilers.client_burst or 100)
        extended = settings.telemetry.enable_extended_metric_labels
        self._context = Context(
            engine=engine,
            facts=StoredFacts(cache.store for cache in self.caches),
            caches=self.caches,
            client=self._client(self._may_call),
            watch_client=watch_client,
            metrics=ControllerMetrics(registry, self.caches, extended=extended, has_secret_name=engine.has_secret_name),
            namespace=reconcilers.namespace,
            controller_class=reconcilers.controller_class or DEFAULT_CLASS,
            workers=reconcilers.concurrent,
            requeue_interval=reconcilers.requeue_interval,
            watch_timeout=watch_timeout,
            take_over=reconcilers.take_over_conditions,
        )

    async def close(self) -> None:
        for client in self._clients:
            await client.close()

    def certificate_job(self, offer: Callable[[bytes, bytes], None]) -> Job:
        tls = self._settings.tls
        host = f"{tls.service_name}.{self._namespace}.svc"
        policy = Policy([host], timedelta(seconds=tls.ca_lifetime), timedelta(seconds=tls.certificate_lifetime))
        return SecretKeeper(
            self._client(),
            Key(self._namespace, tls.tls_secret),
            offer,
            policy=policy if tls.tls_mode == "self-managed" else None,
            inject=tls.tls_mode != "cert-manager",
            watch_timeout=self._settings.server.watch_timeout,
        ).run

    async def reconcile(self) -> None:
        """Runs the reconcilers whenever this replica leads."""
        for cache in self.caches:
            await cache.synced.wait()
        await (self._lease.run(self._lead) if self._lease else self._lead())

    async def _lead(self) -> None:
        context, switches = self._context, self._settings.reconcilers
        adapters = kinds.adapters(self._provisioner())
        jobs: dict[str, Job] = {
            name: partial(self._run_reconciler, adapter)
            for name, adapter in adapters.items()
            if getattr(switches, f"enable_{name.replace('-', '_')}_reconciler")
            and (adapter.provisioner or context.engine.plans[adapter.resource.group, adapter.resource.kind].checks)
        }
        if switches.enable_audit_reconciler:
            jobs["audit"] = Audit(context, reconciled=[adapter.resource for adapter in adapters.values()]).run
        with context.metrics.leader.track_inprogress():
            await self._supervisor.run(jobs)

    async def _run_reconciler(self, adapter: Adapter) -> None:
        await Reconciler(adapter, self._context).run()

    def _provisioner(self) -> ConnectorProvisioner | None:
        settings = self._settings.provisioner
        if not settings.enable_connector_provisioner:
            return None
        tailnet = (
            SharedKey(self._context.client, Key(settings.proxy_namespace, settings.auth_key_secret))
            if settings.auth_key_secret
            else TailscaleApi(
                settings.login_server, Path(settings.oauth_client_id_file), Path(settings.oauth_client_secret_file)
            )
        )
        proxies = ProxySettings(settings.proxy_namespace, settings.proxy_image, settings.tags, settings.login_server)
        return ConnectorProvisioner(self._context, proxies, tailnet)

    async def _may_call(self) -> None:
        await self._rate_limit.wait()
        if self._lease and not self._lease.held:
            raise ApiError(0, "this replica no longer leads")

    def _new_lease(self) -> Lease:
        settings = self._settings.reconcilers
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
