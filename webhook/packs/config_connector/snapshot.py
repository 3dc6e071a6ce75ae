"""Adds to a snapshot which namespaces Config Connector serves."""

from webhook.packs.config_connector.readiness import CONTEXT, INSTALLATION
from webhook.packs.pack import Snapshotting
from webhook.repo.snapshots import abridged, identity_of


async def add_mode_and_contexts(snapshot: Snapshotting) -> None:
    async for obj in snapshot.lister.objects(INSTALLATION, optional=True):
        snapshot.add(abridged(identity_of(obj) | {"spec": {"mode": obj.get("spec", {}).get("mode", "")}}))
    await snapshot.add_names(CONTEXT)
