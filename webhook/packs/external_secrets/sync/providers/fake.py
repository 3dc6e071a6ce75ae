"""Serves the values that the store itself lists. It is for trying things out."""

from collections.abc import AsyncIterator, Set
from contextlib import asynccontextmanager
from dataclasses import dataclass

from webhook.engine.model import Key
from webhook.packs.external_secrets.supported.kinds import Find, PushMatch, PushRef, RemoteRef
from webhook.packs.external_secrets.supported.providers import FakeSettings
from webhook.packs.external_secrets.sync import documents
from webhook.packs.external_secrets.sync.documents import Data
from webhook.packs.external_secrets.sync.errors import Failure, NoSuchSecret, Undecided
from webhook.packs.external_secrets.sync.keys import converted
from webhook.packs.external_secrets.sync.places import RemotePlace, digest
from webhook.packs.external_secrets.sync.providers.interface import Provider, check_fetched, matches, size_of
from webhook.packs.external_secrets.sync.rendering import Content
from webhook.syntax.text import quote

_READY, _UNKNOWN = 0, 1


class Pushed(dict[Key, Data]):
    """What was pushed to each store. It lasts as long as the process."""


@asynccontextmanager
async def connect(settings: FakeSettings, store: Key, pushed: Pushed) -> AsyncIterator[Provider]:
    listed = {(item.key, item.version): item.value.encode() for item in settings.data}
    yield _Fake(store, listed, pushed.setdefault(store, {}), settings.validation_result)


@dataclass
class _Fake:
    store: Key
    # By key and version.
    listed: dict[tuple[str, str], bytes]
    pushed: Data
    validation_result: int

    def _value(self, key: str, version: str = "") -> bytes | None:
        return self.listed.get((key, version), None if version else self.pushed.get(key))

    async def probe(self) -> None:
        if self.validation_result != _READY:
            raise (Undecided if self.validation_result == _UNKNOWN else Failure)("validationResult fails the probe")

    async def read(self, reference: RemoteRef) -> bytes:
        if (value := self._value(reference.key, reference.version)) is None:
            raise NoSuchSecret(f"there is no secret {quote(reference.key)}")
        if reference.property and (value := documents.property_of(value, reference.property)) is None:
            raise NoSuchSecret(f"{quote(reference.key)} has no property {quote(reference.property)}")
        return value

    async def extract(self, reference: RemoteRef) -> Data:
        return documents.bare_fields(await self.read(reference))

    async def find(self, query: Find) -> Data:
        if query.name is None:
            raise Failure("the fake provider finds by name only")
        values = {(key, ""): value for key, value in self.pushed.items()} | self.listed
        # In order, so that the greatest version of each key stays.
        found = {key: value for (key, _), value in sorted(values.items()) if matches(query.name, key)}
        return converted(found, query.conversion_strategy)

    async def locate(self, key: str) -> RemotePlace:
        return RemotePlace(digest("fake", *self.store, key), "", "")

    async def exists(self, reference: PushRef) -> bool:
        return self._value(reference.remote_key) is not None

    async def push(self, source: Content, match: PushMatch) -> None:
        if ((key := match.remote_ref.remote_key), "") in self.listed:
            raise Failure(f"the store itself lists {quote(key)}")
        value = source.value_of(match.secret_key)
        check_fetched(size_of(self.pushed | {key: value}))
        self.pushed[key] = value

    async def delete(self, reference: PushRef, spared: Set[str]) -> None:
        """As upstream's, it never deletes."""
