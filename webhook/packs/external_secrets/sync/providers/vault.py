"""HashiCorp Vault's key-value engine, versions 1 and 2."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus

from webhook.engine.fields import Field
from webhook.engine.model import Object
from webhook.packs.external_secrets.supported.kinds import Find, PushMatch, PushRef, RemoteRef
from webhook.packs.external_secrets.supported.providers import VaultSettings
from webhook.packs.external_secrets.sync import documents
from webhook.packs.external_secrets.sync.documents import Data, text_of
from webhook.packs.external_secrets.sync.errors import Absent, Failure
from webhook.packs.external_secrets.sync.providers.credentials import Credentials
from webhook.packs.external_secrets.sync.providers.http import Server
from webhook.packs.external_secrets.sync.providers.interface import Provider, check_fetched, matches, size_of
from webhook.packs.external_secrets.sync.providers.vault_login import logged_in, login_headers
from webhook.packs.external_secrets.sync.rendering import Content
from webhook.syntax.text import quote

MAX_LISTED = 10_000

# Marks what a push wrote. Version 1 has no metadata, so there it stands among the data.
_CUSTOM, _MARK = "custom_metadata", {"managed-by": "external-secrets"}
_SYSTEM_METADATA = ("created_time", "current_version", "delete_version_after")


@asynccontextmanager
async def connect(settings: VaultSettings, credentials: Credentials) -> AsyncIterator[Provider]:
    async with logged_in(settings, credentials) as server:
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
        secret = await (
            self._metadata(key) if reference.metadata_policy == "Fetch" else self._data(key, reference.version)
        )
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
        found: Data = {}
        for key in await self._keys_under(query.path.strip("/")):
            # A deleted secret is still listed.
            with suppress(Absent):
                tags = (query.tags or {}).items()
                if matches(query.name, key) if query.name else not tags or tags <= (await self._metadata(key)).items():
                    found[key] = await self.read(RemoteRef(key))
                    check_fetched(size_of(found))
        return found

    async def exists(self, reference: PushRef) -> bool:
        try:
            data = await self._data(reference.remote_key)
        except Absent:
            return False
        return not reference.property or reference.property in data

    async def push(self, source: Content, match: PushMatch) -> None:
        key, name = match.remote_ref.remote_key, match.remote_ref.property
        value = source.data[match.secret_key] if match.secret_key else documents.encode_data(source.data)
        fields = (
            {name: text_of(value)} if name else {k: documents.decode(v) for k, v in documents.fields(value).items()}
        )
        stored, version, is_ours = await self._stored(key)
        if version and not is_ours:
            raise Failure(f"{quote(key)} lacks the metadata managed-by: external-secrets, so it is left alone")
        if (wanted := (stored or {}) | fields if name else fields) == stored:
            return
        if self._is_v2 and not is_ours:
            # First, so that no value of ours is ever left without it.
            await self._send("POST", self._path(key, "metadata"), {_CUSTOM: _MARK})
        await self._write(key, wanted, version)

    async def delete(self, reference: PushRef) -> None:
        key, name = reference.remote_key, reference.property
        stored, version, is_ours = await self._stored(key)
        rest = {field: value for field, value in (stored or {}).items() if name and field != name}
        if is_ours and not rest:
            await self._send("DELETE", self._path(key, "metadata"))
        elif is_ours and rest != stored:
            await self._write(key, rest, version)

    async def _stored(self, key: str) -> tuple[Object | None, int, bool]:
        """The data, the current version (0 if there never was one), and whether a push wrote it."""
        data, version, marks = None, 0, {}
        with suppress(Absent):
            if self._is_v2:
                # Before the data, so that a write in between fails the check-and-set.
                marks = await self._metadata(key)
                version = int(marks["current_version"])
            data = await self._data(key)
            if not self._is_v2:
                version, marks = 1, Field(data.pop(_CUSTOM, None)).mapping()
        return data, version, _MARK.items() <= marks.items()

    async def _write(self, key: str, data: Object, version: int) -> None:
        body = {"data": data, "options": {"cas": version}} if self._is_v2 else data | {_CUSTOM: _MARK}
        await self._send("POST", self._path(key, "data"), body)

    async def _send(self, method: str, path: str, body: Object | None = None) -> None:
        (await self._server.call(method, f"v1/{path}", body)).expect_success(f"change {quote(path)}")

    async def _data(self, key: str, version: str = "") -> Object:
        data = await self._get(self._path(key, "data"), {"version": version} if version else {})
        if self._is_v2 and not (data["data"].present and data["metadata"].present):
            raise Failure(f"{quote(key)} is not a secret of a KV engine of version v2")
        return (data["data"] if self._is_v2 else data).mapping()

    async def _metadata(self, key: str) -> dict[str, str]:
        if not self._is_v2:
            raise Failure("version v1 of the KV engine has no metadata, and so no tags")
        data = await self._get(self._path(key, "metadata"))
        system = {name: str(data[name].value) for name in _SYSTEM_METADATA if data[name].present}
        return system | {name: value.text() for name, value in data[_CUSTOM].entries()}

    async def _keys_under(self, top: str) -> list[str]:
        if not (top or self._settings.path):
            raise Failure("find needs a path, here or in the store")
        keys: list[str] = []
        folders, listed = [f"{top}/" if top else ""], 0
        while folders:
            folder = folders.pop()
            for entry in (await self._get(self._path(folder, "metadata"), {"list": "true"}))["keys"].items():
                (folders if entry.text().endswith("/") else keys).append(folder + entry.text())
                if (listed := listed + 1) > MAX_LISTED:
                    raise Failure(f"find would go through more than {MAX_LISTED:,} keys: narrow its path")
        return keys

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
        raise Absent(f"there is no secret {quote(path)}")

    async def _is_of_another_version(self, path: str) -> bool:
        """To an engine of version 1, a path of version 2 is just a key that it does not have."""
        answer = await self._server.call("GET", f"v1/sys/internal/ui/mounts/{path}")
        # Any token with a right on a mount may ask this, but a proxy in front of Vault may not pass it on.
        if answer.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            return False
        mount = Field(answer.expect_success(f"look up the mount of {quote(path)}"))["data"]
        return (mount["options"]["version"].text() == "2") != self._is_v2

    def _path(self, key: str, section: str) -> str:
        """`section` is "data" or "metadata", which version 2 has between the mount and the key."""
        if mount := self._settings.path.strip("/"):
            if key.startswith(f"{mount}/"):
                key = key.removeprefix(f"{mount}/").removeprefix("data/" if self._is_v2 else "")
        else:
            mount, _, key = key.partition("/data/" if self._is_v2 and "/data/" in key else "/")
        return f"{mount}/{section}/{key}" if self._is_v2 else f"{mount}/{key}"
