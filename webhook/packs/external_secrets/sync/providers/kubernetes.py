"""The Secrets of one namespace in a cluster, read with the store's own credentials and never with ours."""

from collections.abc import AsyncIterator, Set
from contextlib import asynccontextmanager
from http import HTTPStatus

from webhook.engine.fields import Field
from webhook.engine.model import Object, metadata_map
from webhook.packs.external_secrets.supported.kinds import Find, PushMatch, PushRef, RemoteRef
from webhook.packs.external_secrets.supported.providers import KubernetesSettings
from webhook.packs.external_secrets.sync import documents, marks
from webhook.packs.external_secrets.sync.documents import Data
from webhook.packs.external_secrets.sync.errors import Failure, NoSuchSecret, Undecided
from webhook.packs.external_secrets.sync.keys import converted
from webhook.packs.external_secrets.sync.local import as_field, data_of
from webhook.packs.external_secrets.sync.places import RemotePlace, digest
from webhook.packs.external_secrets.sync.providers.credentials import StoreCredentials
from webhook.packs.external_secrets.sync.providers.http import Server
from webhook.packs.external_secrets.sync.providers.interface import Provider, check_fetched, matches, size_of
from webhook.packs.external_secrets.sync.providers.kubernetes_login import logged_in
from webhook.packs.external_secrets.sync.rendering import Content
from webhook.syntax.labels import label_key_fault, name_fault
from webhook.syntax.names import is_dns_subdomain
from webhook.syntax.text import quote

# The field manager of upstream's pushes. It tells what a push wrote from what was there before.
_PUSHER = "external-secrets"
# These marks are not pushed. With them, an ExternalSecret would take the copy for an earlier target of its own, and
# delete it.
_NOT_COPIED = (marks.CREATED_BY, marks.DATA_HASH, marks.MERGED_BY)
_REVIEWS = "apis/authorization.k8s.io/v1"
_METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


@asynccontextmanager
async def connect(settings: KubernetesSettings, credentials: StoreCredentials) -> AsyncIterator[Provider]:
    async with logged_in(settings, credentials) as server:
        yield _Kubernetes(server, settings.remote_namespace)


class _Kubernetes:
    def __init__(self, server: Server, namespace: str) -> None:
        self._server = server
        self._namespace = namespace
        self._secrets = f"api/v1/namespaces/{namespace}/secrets"

    async def probe(self) -> None:
        where = {"namespace": self._namespace}
        # A rules review also shows a right to only some Secrets. The access review is for authorizers that cannot list
        # their rules.
        for rule in (await self._review("selfsubjectrulesreviews", where))["resourceRules"].items():
            if {"secrets", "*"} & _texts(rule["resources"]) and {"get", "*"} & _texts(rule["verbs"]):
                return
        asked = {"resourceAttributes": {**where, "resource": "secrets", "verb": "get"}}
        if not (await self._review("selfsubjectaccessreviews", asked))["allowed"].flag():
            raise Failure(f"its account may not get Secrets in namespace {quote(self._namespace)}")

    async def read(self, reference: RemoteRef) -> bytes:
        # As upstream has it, a Secret that is missing for an item of `data` is an error under every policy.
        if (secret := await self._get(reference.key)) is None:
            raise Failure(self._missing(reference.key))
        values, name = _values(secret, reference), reference.property
        if not name and reference.metadata_policy == "Fetch":
            return documents.encode({key: documents.decode(json) for key, json in values.items()})
        if not name:
            return documents.encode_data(values)
        key, _, path = name.partition(".")
        value = values[name] if name in values else documents.property_of(values[key], path) if key in values else None
        if value is None:
            raise Failure(f"Secret {quote(reference.key)} has no property {quote(name)}")
        return value

    async def extract(self, reference: RemoteRef) -> Data:
        if (secret := await self._get(reference.key)) is None:
            raise NoSuchSecret(self._missing(reference.key))
        values, name = _values(secret, reference), reference.property
        if not name:
            return values
        if name not in values:
            raise Failure(f"Secret {quote(reference.key)} has no property {quote(name)}")
        # Upstream leaves the quotes on these strings.
        return {key: documents.encode(documents.decode(json)) for key, json in documents.fields(values[name]).items()}

    async def find(self, query: Find) -> Data:
        if query.tags is None and query.name is None:
            raise Failure("find needs tags or a name")
        tags = query.tags or {}
        if any(label_key_fault(key) or (value and name_fault(value)) for key, value in tags.items()):
            raise Failure("the tags are not valid labels")
        # Only the names, since a namespace may hold far more than is wanted of it.
        selector = {"labelSelector": ",".join(f"{key}={value}" for key, value in tags.items())}
        answer = await self._server.call("GET", self._secrets, query=selector, headers={"Accept": _METADATA_LIST})
        if "items" not in (listed := answer.expect_success("list the Secrets")):
            raise Failure("the answer is not a list of Secrets")
        found: Data = {}
        for name in (item["metadata"]["name"].text() for item in Field(listed)["items"].items()):
            is_wanted = query.tags is not None or (query.name and matches(query.name, name))
            if is_wanted and (secret := await self._get(name)):
                found[name] = documents.encode_data(data_of(secret))
                check_fetched(size_of(found))
        return converted(found, query.conversion_strategy)

    async def locate(self, key: str) -> RemotePlace:
        uid = Field(await self._get(key))["metadata"]["uid"].text()
        name = digest("kubernetes", self._namespace, key)
        return RemotePlace(name, digest(self._server.url), name, digest(uid), is_lasting=False)

    async def exists(self, reference: PushRef) -> bool:
        secret = await self._get(reference.remote_key)
        return secret is not None and (not reference.property or reference.property in data_of(secret))

    async def push(self, source: Content, match: PushMatch) -> None:
        name, key = match.remote_ref.remote_key, match.remote_ref.property
        if match.secret_key and not key:
            raise Failure("to push one secretKey into a Secret, remoteRef needs a property")
        stored = await self._get(name)
        data = source.data
        if key:
            data = data_of(stored or {}) | {key: source.value_of(match.secret_key)}
        metadata: Object = dict(stored["metadata"]) if stored else {"name": name}
        for field, entries in (("labels", source.labels), ("annotations", source.annotations)):
            if copied := {k: v for k, v in entries.items() if k not in _NOT_COPIED}:
                metadata[field] = metadata.get(field, {}) | copied
        wanted = {**(stored or {"type": source.type or "Opaque"}), "metadata": metadata, "data": as_field(data)}
        if stored is None or wanted != {"data": {}, **stored}:
            await self._send("PUT" if stored else "POST", name, wanted)

    async def delete(self, reference: PushRef, spared: Set[str]) -> None:
        name, key = reference.remote_key, reference.property
        if (stored := await self._get(name)) is None:
            return
        data, pushed = data_of(stored), marks.written_by(stored, _PUSHER, "data")
        doomed = (pushed & {key} if key else pushed) - spared
        rest = {each: value for each, value in data.items() if each not in doomed}
        # The managed fields credit `type` to whoever created the Secret. One that a push did not create has another's
        # metadata, so it is emptied and not deleted.
        if rest or spared or "type" not in marks.written_by(stored, _PUSHER):
            if doomed:
                await self._send("PUT", name, stored | {"data": as_field(rest)})
        else:
            unchanged = {field: stored["metadata"][field] for field in ("uid", "resourceVersion")}
            await self._send("DELETE", name, {"preconditions": unchanged})

    async def _get(self, name: str) -> Object | None:
        if not is_dns_subdomain(name):
            raise Failure(f"{quote(name)} is not the name of a Secret")
        answer = await self._server.call("GET", f"{self._secrets}/{name}")
        # Any other 404 comes from a wrong address.
        if answer.status == HTTPStatus.NOT_FOUND and Field(answer.body)["details"]["kind"].value == "secrets":
            return None
        if (secret := answer.expect_success(f"get Secret {quote(name)}")).get("kind") != "Secret":
            raise Failure(f"the answer for {quote(name)} is not a Secret")
        return secret

    async def _send(self, method: str, name: str, body: Object) -> None:
        path = self._secrets if method == "POST" else f"{self._secrets}/{name}"
        answer = await self._server.call(method, path, body, query={"fieldManager": _PUSHER})
        answer.expect_success(f"change Secret {quote(name)}")

    async def _review(self, plural: str, spec: Object) -> Field:
        try:
            answer = await self._server.call("POST", f"{_REVIEWS}/{plural}", {"spec": spec})
            return Field(answer.expect_success("ask for the account's rights"))["status"]
        except Failure as failure:
            raise Undecided(str(failure)) from None

    def _missing(self, name: str) -> str:
        return f"there is no Secret {quote(name)} in namespace {quote(self._namespace)}"


def _values(secret: Object, reference: RemoteRef) -> Data:
    if reference.metadata_policy == "Fetch":
        return {field: documents.encode(metadata_map(secret, field) or None) for field in ("labels", "annotations")}
    return data_of(secret)


def _texts(items: Field) -> set[str]:
    return {item.text() for item in items.items()}
