"""Probes a SecretStore or a ClusterSecretStore, and says in `Ready` whether it works."""

from webhook.controller.adapter import Condition, Outcome
from webhook.engine.model import Object
from webhook.packs.external_secrets.settings import SecretSyncSettings
from webhook.packs.external_secrets.sync.connections import spec_of
from webhook.packs.external_secrets.sync.errors import Undecided
from webhook.packs.external_secrets.sync.local import Local
from webhook.packs.external_secrets.sync.passes import Passes
from webhook.packs.external_secrets.sync.providers.credentials import NeedsConsumer
from webhook.packs.external_secrets.sync.specs import seconds
from webhook.packs.external_secrets.sync.stores import SyncedStore
from webhook.syntax.durations import parse_duration

# Whatever uses a failing store waits for its next probe.
_LONGEST_BACK_OFF = 10


class SecretStores(Passes):
    failure_reason = "InvalidProviderConfig"

    async def sync(self, obj: Object, local: Local) -> Outcome:
        store = SyncedStore.of(obj)
        interval = seconds(spec_of(store).refresh_interval) or self._default_interval
        try:
            async with self.dialer.connections("", local) as connections, connections.to(store) as provider:
                await provider.probe()
        except NeedsConsumer:
            pass
        except Undecided as doubt:
            unknown = Condition(True, "ValidationUnknown", str(doubt))
            # The store counts as Ready, so that its ExternalSecrets are synced, but the doubt is reported in an Event.
            return Outcome(unknown._replace(holds=False), self.ready(obj, unknown), interval)
        valid = Condition(True, "Valid", "store validated")
        return Outcome(status=self.ready(obj, valid) | {"capabilities": "ReadWrite"}, again_after=interval)

    async def release(self, obj: Object, local: Local) -> Outcome:
        """Holds a deleted store while a PushSecret still has to delete through it.

        The store is woken when that ends.
        """
        return Outcome(again_after=self._default_interval)

    def retry_within(self, obj: Object) -> float:
        written = obj["spec"].get("refreshInterval", 0)
        own = written if isinstance(written, int) else parse_duration(written)
        return min(max(own or self._default_interval, 1), _LONGEST_BACK_OFF)

    @property
    def _default_interval(self) -> float:
        return self.context.settings[SecretSyncSettings].store_requeue_interval
