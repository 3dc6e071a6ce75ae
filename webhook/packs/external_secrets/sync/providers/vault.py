"""HashiCorp Vault's key-value engine, versions 1 and 2."""

from collections.abc import AsyncIterator, Set
from contextlib import asynccontextmanager, nullcontext, suppress
from http import HTTPStatus
from typing import NamedTuple

from webhook.engine.fields import Field
from webhook.engine.model import Object
from webhook.packs.external_secrets.supported.kinds import Find, PushMatch, PushRef, RemoteRef
from webhook.packs.external_secrets.supported.providers import RetrySettings, VaultSettings
from webhook.packs.external_secrets.sync import documents
from webhook.packs.external_secrets.sync.documents import Data, decode_text
from webhook.packs.external_secrets.sync.errors import Failure, LeftInStore, NoSuchSecret
from webhook.packs.external_secrets.sync.places import RemotePlace, digest
from webhook.packs.external_secrets.sync.providers.credentials import StoreCredentials
from webhook.packs.external_secrets.sync.providers.http import Server
from webhook.packs.external_secrets.sync.providers.interface import Provider, check_fetched, matches, size_of
from webhook.packs.external_secrets.sync.providers.vault_login import NAMESPACE_HEADER, logged_in, login_headers
from webhook.packs.external_secrets.sync.rendering import Content
from webhook.syntax.text import quote

MAX_LISTED = 10_000

# Marks what a push wrote. Version 1 has no metadata, so there it stands among the data.
_CUSTOM, _MARK = "custom_metadata", {"managed-by": "external-secrets"}
_SYSTEM_METADATA = ("created_time", "current_version", "delete_version_after")
_MOUNTS = "v1/sys/internal/ui/mounts"
_NO_METADATA = "version v1 of the KV engine has no metadata, and so no tags"


class _VaultSecret(NamedTuple):
    # None if there is none, or the current version is deleted.
    data: Object | None
    # The current one, or 0 if there never was one.
    version: int
    custom_metadata: Object

    @property
    def is_pushed(self) -> bool:
        return _MARK.items() <= self.custom_metadata.items()


@asynccontextmanager
async def connect(
    settings: VaultSettings, retries: RetrySettings | None, credentials: StoreCredentials
) -> AsyncIterator[Provider]:
    async with logged_in(settings, retries, credentials) as server:
        yield _Vault(server, settings)


class _Vault:
    def __init__(self, server: Server, settings: VaultSettings) -> None:
        self._server = server
        self._settings = settings
        self._is_v2 = settings.version == "v2"

    async def probe(self) -> None:
        answer = await self._server.call("GET", "v1/auth/token/lookup-self", headers=login_headers(self._settings))
        # A token that a login has just given needs no right to look itself up.
        if not (auth := self._settings.auth) or auth.token_secret_ref:
            answer.expect_success("look up the token")

    async def read(self, reference: RemoteRef) -> bytes:
        key, name = reference.key, reference.property
        fetches_metadata = reference.metadata_policy == "Fetch"
        secret = await (self._fetched_metadata(key) if fetches_metadata else self._data(key, reference.version))
        json = documents.encode(secret, escape_html=True)
        if not name:
            return json
        value = documents.bare(documents.fields(json)[name]) if name in secret else documents.property_of(json, name)
        if value is None:
            raise Failure(f"{quote(key)} has no property {quote(name)}")
        return value

    async def extract(self, reference: RemoteRef) -> Data:
        return documents.bare_fields(await self.read(reference))

    async def find(self, query: Find) -> Data:
        if query.tags is not None and not self._is_v2:
            raise Failure(_NO_METADATA)
        top = query.path.strip("/")
        try:
            keys = await self._keys_under(top)
        except NoSuchSecret as absent:
            self._check_not_named_as_the_mount([f"{top}/"], str(absent))
            raise
        found: Data = {}
        unread = []
        for key in keys:
            try:
                if matches(query.name, key) if query.name else await self._has_tags(key, query.tags or {}):
                    found[key] = await self.read(RemoteRef(key))
                    check_fetched(size_of(found))
            except NoSuchSecret:
                # A deleted secret is still listed.
                unread.append(key)
        if not found:
            self._check_not_named_as_the_mount([f"{top}/", *unread], "nothing was found")
        return found

    def _check_not_named_as_the_mount(self, paths: list[str], problem: str) -> None:
        """Fails if a path starts with the mount's name, because finding nothing there proves no absence.

        The operator lists such a path as a folder below the mount, but strips that name when it reads.
        """
        mount = self._settings.path.strip("/")
        if mount and any(path.startswith(f"{mount}/") for path in paths):
            raise Failure(
                f"{problem}: find.path starts below the mount, so leave {quote(mount)} out of it; "
                "the secrets in a folder of that name cannot be found"
            ) from None

    async def locate(self, key: str) -> RemotePlace:
        """A mount has a UUID, which is the same under every address and on every replica."""
        path = "/".join(filter(None, self._path(key, "data").split("/")))
        answer = await self._server.call("GET", f"{_MOUNTS}/{path}")
        mount = Field(answer.body if answer.status == HTTPStatus.OK else None)["data"]
        uuid, prefix = mount["uuid"].text(), mount["path"].text()
        identity = digest(uuid, path.removeprefix(prefix)) if uuid and prefix and path.startswith(prefix) else ""
        namespaces = [value for name, value in self._server.headers.items() if name.lower() == NAMESPACE_HEADER.lower()]
        return RemotePlace(digest("vault"), digest(self._server.url, *namespaces), digest(path), identity)

    async def exists(self, reference: PushRef) -> bool:
        try:
            data = await self._data(reference.remote_key)
        except NoSuchSecret:
            return False
        return not reference.property or reference.property in data

    async def push(self, source: Content, match: PushMatch) -> None:
        key, name = match.remote_ref.remote_key, match.remote_ref.property
        value = source.value_of(match.secret_key)
        fields = (
            {name: decode_text(value)} if name else {k: documents.decode(v) for k, v in documents.fields(value).items()}
        )
        stored = await self._stored(key)
        if not stored.is_pushed and (stored.version or _MARK.keys() & stored.custom_metadata.keys()):
            raise Failure(f"{quote(key)} lacks the metadata managed-by: external-secrets, so it is left alone")
        if (wanted := (stored.data or {}) | fields if name else fields) == stored.data:
            return
        if self._is_v2 and not stored.is_pushed:
            # The mark is written before the value, so that no value of ours is ever left unmarked.
            await self._send("POST", self._path(key, "metadata"), {_CUSTOM: stored.custom_metadata | _MARK})
        await self._write(key, wanted, stored)

    async def delete(self, reference: PushRef, spared: Set[str]) -> None:
        key, name = reference.remote_key, reference.property
        stored = await self._stored(key)
        if not stored.is_pushed:
            if stored.version:
                raise LeftInStore("it lacks the metadata managed-by: external-secrets")
            return
        if name and stored.version and stored.data is None:
            raise LeftInStore("its current version is deleted, and earlier ones may hold other properties")
        rest = {each: value for each, value in (stored.data or {}).items() if each in spared or (name and each != name)}
        if not (rest or spared):
            await self._send("DELETE", self._path(key, "metadata"))
        elif rest != (stored.data or {}):
            await self._write(key, rest, stored)

    async def _stored(self, key: str) -> _VaultSecret:
        data, version, custom = None, 0, {}
        with suppress(NoSuchSecret):
            if self._is_v2:
                # Before the data, so that a write in between fails the check-and-set.
                metadata = await self._get(self._path(key, "metadata"))
                version, custom = metadata["current_version"].integer(), metadata[_CUSTOM].mapping()
            data = await self._data(key)
            if not self._is_v2:
                version, custom = 1, Field(data.pop(_CUSTOM, None)).mapping()
        return _VaultSecret(data, version, custom)

    async def _write(self, key: str, data: Object, over: _VaultSecret) -> None:
        with_the_mark = data | {_CUSTOM: over.custom_metadata | _MARK}
        body = {"data": data, "options": {"cas": over.version}} if self._is_v2 else with_the_mark
        await self._send("POST", self._path(key, "data"), body)

    async def _send(self, method: str, path: str, body: Object | None = None) -> None:
        (await self._server.call(method, f"v1/{path}", body)).expect_success(f"change {quote(path)}")

    async def _data(self, key: str, version: str = "") -> Object:
        data = await self._get(self._path(key, "data"), {"version": version} if version else {})
        if self._is_v2 and not (data["data"].present and data["metadata"].present):
            raise Failure(f"{quote(key)} is not a secret of a KV engine of version v2")
        return (data["data"] if self._is_v2 else data).mapping()

    async def _fetched_metadata(self, key: str) -> dict[str, str]:
        if not self._is_v2:
            raise Failure(_NO_METADATA)
        try:
            return await self._metadata(self._path(key, "metadata"))
        except NoSuchSecret as absent:
            # For the operator this is an error under every deletion policy.
            raise Failure(str(absent)) from None

    async def _has_tags(self, key: str, tags: dict[str, str]) -> bool:
        return not tags or tags.items() <= (await self._metadata(self._listed_path(key))).items()

    async def _metadata(self, path: str) -> dict[str, str]:
        data = await self._get(path)
        system = {name: str(data[name].value) for name in _SYSTEM_METADATA if data[name].present}
        return system | {name: value.text() for name, value in data[_CUSTOM].entries()}

    async def _keys_under(self, top: str) -> list[str]:
        if not (self._settings.path or (self._is_v2 and "/data/" in f"{top}/")):
            raise Failure("find needs a path in the store, or on version v2 one here such as MOUNT/data/FOLDER")
        keys: list[str] = []
        folders, listed = [f"{top}/" if top else ""], 0
        while folders:
            folder, entries = folders.pop(), []
            # A folder that was emptied since it was listed says nothing about the others.
            with suppress(NoSuchSecret) if listed else nullcontext():
                entries = await self._list(self._listed_path(folder))
            for entry in entries:
                (folders if entry.endswith("/") else keys).append(folder + entry)
            if (listed := listed + len(entries)) > MAX_LISTED:
                raise Failure(f"find would go through more than {MAX_LISTED:,} keys: narrow its path")
        return keys

    async def _list(self, path: str) -> list[str]:
        # Vault answers 404 for a folder with nothing in it.
        if not (entries := (await self._get(path, {"list": "true"}))["keys"].items()):
            raise Failure(f"the list of {quote(path)} is not Vault's")
        return [entry.text() for entry in entries]

    async def _get(self, path: str, query: dict[str, str] | None = None) -> Field:
        answer = await self._server.call("GET", f"v1/{path}", query=query or {})
        if answer.status != HTTPStatus.NOT_FOUND:
            if not (data := Field(answer.expect_success(f"read {quote(path)}"))["data"]).present:
                raise Failure(f"the answer for {quote(path)} is not Vault's")
            return data
        # Vault says "no such key" with an empty list of errors, and "deleted" with the metadata of that version.
        body = Field(answer.body)
        is_plain = body["errors"].value == [] or body["data"]["metadata"].present
        if not is_plain or body["warnings"].items() or await self._is_of_another_version(path):
            raise Failure(f"no KV engine of version {self._settings.version} is mounted at {quote(path)}")
        raise NoSuchSecret(f"there is no secret {quote(path)}")

    async def _is_of_another_version(self, path: str) -> bool:
        """To an engine of version 1, a path of version 2 is just a key that it does not have."""
        answer = await self._server.call("GET", f"{_MOUNTS}/{path}")
        # Any token with a right on a mount may ask this, but a proxy in front of Vault may not pass it on.
        if answer.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            return False
        mount = Field(answer.expect_success(f"look up the mount of {quote(path)}"))["data"]
        return (mount["options"]["version"].text() == "2") != self._is_v2

    def _listed_path(self, key: str) -> str:
        """Where `find` looks. Here a key that starts with the mount's name means a folder of that name."""
        if mount := self._settings.path.strip("/"):
            return f"{mount}/metadata/{key}" if self._is_v2 else f"{mount}/{key}"
        return key.replace("/data/", "/metadata/", 1)

    def _path(self, key: str, section: str) -> str:
        """`section` is "data" or "metadata", which version 2 has between the mount and the key."""
        if mount := self._settings.path.strip("/"):
            if key.startswith(f"{mount}/"):
                key = key.removeprefix(f"{mount}/").removeprefix("data/" if self._is_v2 else "")
        else:
            mount, _, key = key.partition("/data/" if self._is_v2 and "/data/" in key else "/")
        return f"{mount}/{section}/{key}" if self._is_v2 else f"{mount}/{key}"
