"""The parts of a `gatehouse sync` command: one pack's reconcilers, and no webhook."""

from dataclasses import replace

from webhook.controller.own_access import OwnAccess
from webhook.engine.settings import Settings
from webhook.engine.world import Store, StoredWorld
from webhook.kube.credentials import Credentials
from webhook.packs.pack import Sync
from webhook.runtime.cluster import Cluster
from webhook.runtime.daemon import Daemon
from webhook.runtime.engines import build_engine
from webhook.runtime.settings import ProcessSettings, ReconcilerSettings


async def assemble(sync: Sync, daemon: Daemon, settings: Settings) -> None:
    engine, credentials = build_engine(settings), Credentials(settings[ProcessSettings].kubeconfig)
    daemon.show(engine.exceptions)
    await credentials.load()
    resources = [adapter.resource for adapter in sync.adapters if adapter.is_on(settings)]
    optional = sync.optional_sources(settings)
    watched = [source for source, is_watched in optional.items() if is_watched]
    sources = list(dict.fromkeys([*engine.sources_for(resources), *sync.sources, *watched]))
    cluster = Cluster(
        daemon, settings, credentials, engine, sources, facts_namespace=settings[ReconcilerSettings].namespace
    )
    empty = [Store(source) for source in optional if source not in sources]
    cluster.context = replace(cluster.context, world=StoredWorld([*cluster.stores, *empty]))
    name, context = f"gatehouse-sync-{sync.name}", cluster.context
    jobs = {**cluster.reconcilers(sync.adapters), **sync.jobs(context)}
    # If the namespace is the process's own, deleting it ends the process too, so keeping the access would not help.
    if context.namespace not in ("", context.system_namespace):
        jobs["own access"] = OwnAccess(name, resources, context).run
    cluster.lead(name, jobs)
