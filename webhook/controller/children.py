"""Gets, creates, updates and deletes what is provisioned for an object, and touches nothing else."""

import hashlib
from collections.abc import Mapping

import msgspec

from webhook.controller.adapter import ProvisioningFailed
from webhook.controller.marks import CLASS_LABEL
from webhook.engine.model import DOMAIN, Key, Object, Resource, metadata_map
from webhook.engine.secret_names import Secrecy
from webhook.engine.world import World
from webhook.kube.client import Client

ORIGIN_LABEL = f"{DOMAIN}/origin"
PARENT_ANNOTATION = f"{DOMAIN}/parent"
# The label and annotation keys that we set. Keys that others add are left to them, so no two controllers fight.
_OUR_KEYS_ANNOTATION = f"{DOMAIN}/managed-keys"

# Deployment tools prune whatever carries their tracking label and is not in their source.
_NOT_PROPAGATED = (
    "app.kubernetes.io/instance",
    "applyset.kubernetes.io/part-of",
    "argocd.argoproj.io/instance",
    CLASS_LABEL,
)


# For each parent and each of its children, a digest of the last wanted body and of what the API server stored for it.
# While both are unchanged, the child needs no write, not even a dry run.
Settled = dict[Key, dict[tuple[Resource, str], bytes]]


class Children:
    """The children of one parent: the objects in `namespace` whose origin label is `origin`."""

    def __init__(
        self,
        client: Client,
        parent: Object,
        *,
        origin: str,
        namespace: str,
        secrecy: Secrecy,
        world: World,
        settled: dict[tuple[Resource, str], bytes],
    ) -> None:
        self.origin = origin
        # What the caches hold. A change to anything that is read here wakes the parent.
        self.world = world
        self._client = client
        self._parent = parent
        self._namespace = namespace
        self._secrecy = secrecy
        self._settled = settled

    async def get(self, resource: Resource, name: str) -> Object | None:
        """None also for an object of that name that is not this parent's."""
        child = await self._client.get(resource, Key(self._namespace, name))
        return child if child and self._owns(child) else None

    async def matching(self, resource: Resource, selector: str) -> list[Object]:
        """Whatever in the namespace has these labels, whether it is this parent's or not."""
        pages = self._client.pages(resource, self._namespace, {"labelSelector": selector})
        return [child async for children, _ in pages for child in children]

    async def owned(self, resource: Resource) -> list[Object]:
        return await self.matching(resource, f"{ORIGIN_LABEL}={self.origin}")

    async def find(self, resource: Resource, name: str) -> Object | None:
        """The child, or None if its name is free. Fails if the name is taken by something that is not this parent's."""
        child = await self._client.get(resource, Key(self._namespace, name))
        if child and not self._owns(child):
            raise ProvisioningFailed(not_ours(resource, child))
        return child

    async def ensure(self, resource: Resource, name: str, wanted: Object | None) -> None:
        """Creates or updates the child, or deletes it if nothing is wanted."""
        if wanted is not None:
            await self.apply(resource, wanted, await self.find(resource, name))
        elif stored := await self.get(resource, name):
            await self.delete(resource, stored)

    async def apply(self, resource: Resource, wanted: Object, stored: Object | None, *, dry_run: bool = False) -> None:
        """Makes `stored`, as `find` gave it, into `wanted`. Nothing is written if it already is."""
        body = self._body(resource, wanted, stored)
        child = (resource, wanted["metadata"]["name"])
        if stored is None:
            result = await self._client.create(resource, body, dry_run=dry_run)
        elif _content(body) == _content(stored) or self._settled.get(child) == _digest(body, stored):
            return
        else:
            # Only the API server knows the defaults that it fills in, so it is asked what a write would store.
            result = await self._client.update(resource, body, dry_run=True)
            if not dry_run and _content(result) != _content(stored):
                result = await self._client.update(resource, body)
        if not dry_run:
            self._settled[child] = _digest(body, result)

    async def delete(self, resource: Resource, child: Object, *, foreground: bool = False) -> None:
        self._settled.pop((resource, child["metadata"]["name"]), None)
        if "deletionTimestamp" not in child["metadata"]:
            await self._client.delete(resource, child, foreground=foreground)

    def _owns(self, child: Object) -> bool:
        return metadata_map(child, "labels").get(ORIGIN_LABEL) == self.origin

    def _body(self, resource: Resource, wanted: Object, stored: Object | None) -> Object:
        labels = {
            key: value for key, value in metadata_map(self._parent, "labels").items() if key not in _NOT_PROPAGATED
        }
        named = {PARENT_ANNOTATION: Key.of(self._parent).name}
        ours = {
            "labels": {**self._secrecy.entries(labels), **metadata_map(wanted, "labels"), ORIGIN_LABEL: self.origin},
            "annotations": {**metadata_map(wanted, "annotations"), **self._secrecy.entries(named)},
        }
        earlier = _our_earlier_keys(stored or {})
        metadata = {**(stored or wanted)["metadata"], "namespace": self._namespace}
        metadata.pop("managedFields", None)
        for field, entries in ours.items():
            others = {k: v for k, v in metadata_map(stored or {}, field).items() if k not in earlier.get(field, ())}
            metadata[field] = others | entries
        keys = {field: sorted(entries) for field, entries in ours.items()}
        metadata["annotations"][_OUR_KEYS_ANNOTATION] = msgspec.json.encode(keys).decode()
        return {**wanted, "apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata}


def not_ours(resource: Resource, child: Object) -> str:
    key = Key.of(child)
    return f"{resource.kind} {key.namespace}/{key.name} lacks the right {ORIGIN_LABEL} label, so it is left alone"


def _our_earlier_keys(stored: Object) -> Mapping[str, list[str]]:
    try:
        return msgspec.json.decode(
            metadata_map(stored, "annotations").get(_OUR_KEYS_ANNOTATION, "{}"), type=dict[str, list[str]]
        )
    except msgspec.DecodeError:
        return {}


def _content(obj: Object) -> list[object]:
    fields = {name: value for name, value in obj.items() if name not in ("apiVersion", "kind", "metadata", "status")}
    return [metadata_map(obj, "labels"), metadata_map(obj, "annotations"), fields]


def _digest(body: Object, stored: Object) -> bytes:
    return hashlib.sha256(msgspec.json.encode([_content(body), _content(stored)], order="deterministic")).digest()
