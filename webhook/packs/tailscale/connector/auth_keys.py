"""Gives each proxy that needs one a key to join with, and revokes every minted key that no Secret holds any more."""

from collections.abc import Sequence

from webhook.engine.model import Object
from webhook.packs.tailscale.connector import layout, node_secret
from webhook.packs.tailscale.connector.node_secret import AuthKey
from webhook.packs.tailscale.connector.records import Records, key_ids
from webhook.packs.tailscale.connector.tailnet import Tailnet


class AuthKeys:
    def __init__(self, tailnet: Tailnet) -> None:
        self._tailnet = tailnet
        # By the Connector's uid and the Secret's name. While a Secret cannot be written, each retry would otherwise
        # mint another key.
        self._unstored: dict[tuple[str, str], AuthKey] = {}

    async def key_for(self, connector: Object, name: str, stored: Object | None, tags: Sequence[str]) -> AuthKey | None:
        if not node_secret.needs_key(stored):
            return None
        if not self._tailnet.mints_keys:
            return await self._tailnet.auth_key(tags)
        replica, listed = (connector["metadata"]["uid"], name), node_secret.listed(tags)
        unstored = self._unstored.get(replica)
        for key in (node_secret.auth_key(stored), unstored):
            if key and key.tags in (None, listed) and key.secret != node_secret.refused_key(stored):
                return key._replace(tags=listed)
        if unstored:
            await self._tailnet.revoke_key(unstored.id)
            del self._unstored[replica]
        self._unstored[replica] = await self._tailnet.auth_key(tags)
        return self._unstored[replica]

    def hand_over(self, connector: Object, name: str, records: Records) -> None:
        """Records the key that was minted for this Secret, so that it is revoked even if it was never stored."""
        if (key := self._unstored.pop((connector["metadata"]["uid"], name), None)) and key.id:
            records.keys.add(key.id)

    async def revoke(self, connector: Object, records: Records, *, keep: Sequence[Object]) -> None:
        """Revokes all but the keys that the Secrets in `keep` hold.

        No key is taken to be spent, because the pod may have joined with the one before. Revoking a key does not affect
        the device that has used it.
        """
        wanted = [] if "deletionTimestamp" in connector["metadata"] else layout.secret_names(connector)
        for uid, name in [*self._unstored]:
            if uid == connector["metadata"]["uid"] and name not in wanted:
                self.hand_over(connector, name, records)
        for key_id in sorted(records.keys - key_ids(keep)):
            await self._tailnet.revoke_key(key_id)
            records.keys.remove(key_id)
