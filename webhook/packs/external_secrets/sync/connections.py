"""Opens stores for one pass, and closes them at its end."""

import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import msgspec

from webhook.controller.context import Context
from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Key
from webhook.packs.external_secrets.supported.providers import StoreSpec
from webhook.packs.external_secrets.sync.errors import Failure, TimedOut, at
from webhook.packs.external_secrets.sync.local import Local
from webhook.packs.external_secrets.sync.providers import fake, kubernetes, vault
from webhook.packs.external_secrets.sync.providers.credentials import Identity, StoreCredentials
from webhook.packs.external_secrets.sync.providers.interface import Provider
from webhook.packs.external_secrets.sync.specs import read_spec
from webhook.packs.external_secrets.sync.stores import SyncedStore
from webhook.syntax.text import quote

# For this long after a store has timed out, its other objects fail at once. Otherwise each of them would wait for the
# same timeout in turn.
_SHUN_SECONDS = 30


def spec_of(store: SyncedStore) -> StoreSpec:
    return read_spec(Field(msgspec.json.decode(store.spec_json), ("spec",)), StoreSpec)


class Dialer:
    """Opens stores, and remembers from pass to pass which of them have timed out."""

    def __init__(self, context: Context) -> None:
        self.identity = Identity(context.client)
        # For each store that timed out: when to try it again, the store as it was then, and the error. A store that has
        # been changed since is tried at once.
        self.shunned: dict[Key, tuple[float, SyncedStore, str]] = {}

    @asynccontextmanager
    async def connections(self, consumer: str, local: Local) -> AsyncIterator["Connections"]:
        async with AsyncExitStack() as stack:
            yield Connections(self, consumer, local, stack)


class Connections:
    """`consumer` is the namespace of the object that uses the stores, and empty for a probe."""

    def __init__(self, dialer: Dialer, consumer: str, local: Local, stack: AsyncExitStack) -> None:
        self.dialer = dialer
        self.consumer = consumer
        self.local = local
        self._stack = stack
        self._open: dict[Key, Provider] = {}

    @asynccontextmanager
    async def to(self, store: SyncedStore) -> AsyncIterator[Provider]:
        """Opens the store, or reuses its connection.

        The message of a failure in the block is prefixed with the store.
        """
        shunned = self.dialer.shunned
        with at(str(store)):
            if (entry := shunned.pop(store.key, None)) and time.monotonic() < entry[0] and entry[1] == store:
                shunned[store.key] = entry
                raise Failure(entry[2])
            try:
                if store.key not in self._open:
                    self._open[store.key] = await self._connect(store)
                yield self._open[store.key]
            except TimedOut as failure:
                if self.consumer:
                    shunned[store.key] = time.monotonic() + _SHUN_SECONDS, store, str(failure)
                raise
            except Malformed:
                raise Failure("the server's answer has an unexpected form") from None

    async def _connect(self, store: SyncedStore) -> Provider:
        # The rule that warns of this stays quiet in doubt. Here a doubt keeps the store closed.
        if self.consumer and store.audience and not store.audience.admits(self.consumer, self.local.world):
            raise Failure(f"its spec.conditions do not admit namespace {quote(self.consumer)}")
        spec = spec_of(store)
        provider = spec.provider
        credentials = StoreCredentials(store, self.consumer, self.local, self.dialer.identity)
        if provider.vault:
            connection = vault.connect(provider.vault, spec.retry_settings, credentials)
        elif provider.kubernetes:
            connection = kubernetes.connect(provider.kubernetes, credentials)
        elif provider.fake:
            connection = fake.connect(provider.fake, store.key, self.local.context.shared(fake.Pushed))
        else:
            raise Failure("it has no provider")
        return await self._stack.enter_async_context(connection)
