"""Lists kinds once, for a command that only reads a cluster."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from webhook.engine.errors import InputError
from webhook.engine.model import Key, Object, Resource
from webhook.kube.client import ApiError, Client
from webhook.kube.credentials import Credentials

_TIMEOUT = 30


class Lister:
    """Goes on past a kind that it may not list, and notes it in `forbidden`. Any other failure is an `InputError`."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._discovered: dict[str, Object] = {}
        self._refused: set[Resource] = set()
        self.forbidden: list[str] = []

    async def objects(
        self, resource: Resource, namespace: str = "", query: Mapping[str, str] = {}, *, metadata_only: bool = False
    ) -> AsyncIterator[Object]:
        """In the version that is asked for, or else in one that is served. Nothing for a kind that is not installed."""
        try:
            if served := await self.find(resource.group, resource.version, resource.kind):
                async with aclosing(self._client.pages(served, namespace, query, metadata_only=metadata_only)) as pages:
                    async for page, _ in pages:
                        for obj in page:
                            yield obj
        except ApiError as error:
            self._note(error, resource, namespace)

    async def get(self, resource: Resource, name: str) -> Object | None:
        """One cluster-scoped object, for an account that may have no right to list them."""
        try:
            return await self._client.get(resource, Key("", name))
        except ApiError as error:
            self._note(error, resource, "")
            return None

    def was_allowed(self, resource: Resource) -> bool:
        return resource not in self._refused

    def _note(self, error: ApiError, resource: Resource, namespace: str) -> None:
        name = f"{resource.plural}.{resource.group}".rstrip(".") + (f" in {namespace}" if namespace else "")
        if error.status != 403:
            raise InputError(f"cannot list {name}: {error}") from error
        self.forbidden.append(name)
        self._refused.add(resource)

    async def find(self, group: str, version: str, kind: str) -> Resource | None:
        """Where the cluster serves a kind, in this version if it can."""
        if found := await self._in_version(group, version, kind):
            return found
        for other in (await self._discover(f"/apis/{group}")).get("versions", ()) if group else ():
            if found := await self._in_version(group, other["version"], kind):
                return found
        return None

    async def _in_version(self, group: str, version: str, kind: str) -> Resource | None:
        listed = await self._discover(f"/apis/{group}/{version}" if group else f"/api/{version}")
        for each in listed.get("resources", ()):
            if each["kind"] == kind and "/" not in each["name"]:
                return Resource(group, version, kind, each["name"], each["namespaced"])
        return None

    async def _discover(self, path: str) -> Object:
        if path not in self._discovered:
            try:
                self._discovered[path] = await self._client.get_path(path) or {}
            except ApiError as error:
                raise InputError(f"cannot ask the cluster what it serves: {error}") from error
        return self._discovered[path]


@asynccontextmanager
async def connect(kubeconfig: str = "") -> AsyncIterator[Lister]:
    """Finds the cluster as kubectl does: the flag, then KUBECONFIG, then ~/.kube/config, then the pod's account."""
    in_home = Path(os.path.expanduser("~/.kube/config"))  # noqa: PTH111 - Path's raises for a user with no home
    kubeconfig = kubeconfig or os.environ.get("KUBECONFIG") or (str(in_home) if in_home.is_file() else "")
    if not kubeconfig and "KUBERNETES_SERVICE_HOST" not in os.environ:
        raise InputError("there is no cluster: give --kubeconfig or KUBECONFIG, or create ~/.kube/config")
    credentials = Credentials(kubeconfig)
    await credentials.load()
    client = Client(credentials, timeout=_TIMEOUT)
    try:
        yield Lister(client)
    finally:
        await client.close()
