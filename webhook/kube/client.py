"""A small API client over plain mappings, with a deadline on every call.

The library supplies credentials and transport. Its generated API classes cost over a second and 25 MiB to load, and
drop the fields that they do not know.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import aiohttp
import msgspec
from kubernetes.aio.client.rest import RESTClientObject

from webhook.engine.errors import InputError
from webhook.engine.model import Key, Object, Resource
from webhook.kube.credentials import Credentials
from webhook.syntax.nesting import cut_below_the_limit

T = TypeVar("T")

FIELD_MANAGER = "gatehouse"
PAGE_SIZE = 500

_METADATA = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1"


class ApiError(Exception):
    """A call that failed. `status` is 0 when no usable answer came."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status} {message}" if status else message)
        self.status = status

    @property
    def is_conflict(self) -> bool:
        return self.status == 409


class _Page(msgspec.Struct):
    metadata: Object
    items: list[msgspec.Raw] | None = None


class Client:
    """Each client has its own connections, so one's backlog never delays another's calls."""

    def __init__(
        self, credentials: Credentials, *, timeout: float = 10, gate: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        """`gate` is awaited before every call, to pace it or to refuse it."""
        self._credentials = credentials
        self._timeout = timeout
        self._gate = gate
        try:
            self._transport = RESTClientObject(credentials.configuration)
        except OSError as error:
            raise InputError(f"the certificates for reaching the cluster cannot be used: {error}") from error

    async def close(self) -> None:
        await self._transport.close()

    async def get(self, resource: Resource, key: Key, *, metadata_only: bool = False) -> Object | None:
        return await self.get_path(_path(resource, key), accept=_METADATA.format("") if metadata_only else "")

    async def get_path(self, path: str, *, accept: str = "") -> Object | None:
        try:
            return await self._call("GET", path, headers={"Accept": accept} if accept else {})
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def pages(
        self, resource: Resource, namespace: str = "", query: Mapping[str, str] = {}, *, metadata_only: bool = False
    ) -> AsyncGenerator[tuple[Iterator[Object], str]]:
        """A list, page by page, each with the list's resourceVersion."""
        headers = {"Accept": _METADATA.format("List")} if metadata_only else {}
        paging = {"limit": str(PAGE_SIZE)}
        while True:
            path = _collection(resource, namespace)
            async with self._request("GET", path, {**query, **paging}, headers, None, self._timeout) as response:
                page = _decode(await response.read(), _Page)
            yield _items(page, resource), page.metadata["resourceVersion"]
            if not page.metadata.get("continue"):
                return
            paging["continue"] = page.metadata["continue"]

    async def watch(
        self, resource: Resource, namespace: str, query: Mapping[str, str], *, seconds: int, metadata_only: bool = False
    ) -> AsyncGenerator[tuple[str, Object]]:
        """Events, until the server ends the watch after `seconds`. If it does not, the connection is dead."""
        query = {**query, "watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(seconds)}
        headers = {"Accept": _METADATA.format("")} if metadata_only else {}
        path, timeout = _collection(resource, namespace), seconds + min(seconds, 5)
        async with self._request("GET", path, query, headers, None, timeout) as response:
            # Lines are split here because aiohttp refuses long ones.
            pending = bytearray()
            async for chunk in response.content.iter_any():
                pending += chunk
                if b"\n" not in chunk:
                    continue
                *lines, pending = pending.split(b"\n")
                for event in (_decode(line, Object) for line in lines if line):
                    if event["type"] == "ERROR":
                        raise ApiError(event["object"].get("code", 500), event["object"].get("message", ""))
                    yield event["type"], event["object"]

    async def create(self, resource: Resource, obj: Object, *, dry_run: bool = False) -> Object:
        return await self._call("POST", _collection(resource, Key.of(obj).namespace), _write(dry_run), obj)

    async def update(self, resource: Resource, obj: Object, *, dry_run: bool = False) -> Object:
        return await self._call("PUT", _path(resource, Key.of(obj)), _write(dry_run), obj)

    async def update_status(self, resource: Resource, obj: Object) -> Object:
        return await self._call("PUT", f"{_path(resource, Key.of(obj))}/status", _write(), obj)

    async def patch(self, resource: Resource, stored: Object, patch: Object, *, strategic: bool = False) -> Object:
        """A merge patch that fails with 409 unless the object still is as `stored`."""
        metadata = {**patch.get("metadata", {}), "resourceVersion": stored["metadata"]["resourceVersion"]}
        headers = {"Content-Type": f"application/{'strategic-' if strategic else ''}merge-patch+json"}
        path = _path(resource, Key.of(stored))
        return await self._call("PATCH", path, _write(), {**patch, "metadata": metadata}, headers)

    async def delete(self, resource: Resource, stored: Object, *, foreground: bool = False) -> None:
        """Deletes that very object, never a later one of its name. One that is already gone is no error."""
        options = {
            "preconditions": {"uid": stored["metadata"]["uid"]},
            "propagationPolicy": "Foreground" if foreground else "Background",
        }
        try:
            await self._call("DELETE", _path(resource, Key.of(stored)), body=options)
        except ApiError as error:
            if error.status != 404:
                raise

    async def _call(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] = {},
        body: Object | None = None,
        headers: Mapping[str, str] = {},
    ) -> Object:
        async with self._request(method, path, query, headers, body, self._timeout) as response:
            return _decode(await response.read(), Object)

    @asynccontextmanager
    async def _request(
        self,
        method: str,
        path: str,
        query: Mapping[str, str],
        headers: Mapping[str, str],
        body: Object | None,
        timeout: float,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        if self._gate:
            await self._gate()
        url = f"{self._credentials.configuration.host.rstrip('/')}{path}?{urlencode(query)}"
        headers = {"User-Agent": FIELD_MANAGER, **headers, **await self._credentials.headers()}
        deadline = aiohttp.ClientTimeout(total=timeout, sock_connect=self._timeout)
        try:
            sent = await self._transport.request(method, url, headers, body, _request_timeout=deadline)
            async with sent.response as response:
                if response.status == 401:
                    await self._credentials.renew()
                if response.status >= 300:
                    raise ApiError(response.status, _reason(await response.read()) or response.reason)
                yield response
        except TimeoutError as error:
            raise ApiError(0, f"the API server did not answer within {timeout:g} s") from error
        except (aiohttp.ClientError, OSError) as error:
            raise ApiError(0, f"the API server cannot be reached: {type(error).__name__}") from error
        except msgspec.DecodeError as error:
            raise ApiError(0, f"the API server's answer cannot be read: {error}") from error


def _decode(body: bytes | bytearray | msgspec.Raw, type_: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=type_)
    except RecursionError:
        # The API server stores far deeper objects than Python decodes, and one of them must not stop a whole kind.
        return msgspec.json.decode(cut_below_the_limit(bytes(body)), type=type_)


def _items(page: _Page, resource: Resource) -> Iterator[Object]:
    """Decodes one item at a time, because decoded objects take several times the memory of their JSON."""
    for item in page.items or ():
        # Lists of built-in kinds leave these out.
        yield _decode(item, Object) | {"apiVersion": resource.api_version, "kind": resource.kind}


def _reason(body: bytes) -> str:
    try:
        return str(msgspec.json.decode(body, type=dict[str, Any]).get("message", ""))
    except msgspec.DecodeError:
        return ""


def _write(dry_run: bool = False) -> dict[str, str]:
    return {"fieldManager": FIELD_MANAGER} | ({"dryRun": "All"} if dry_run else {})


def _collection(resource: Resource, namespace: str) -> str:
    root = f"/apis/{resource.api_version}" if resource.group else f"/api/{resource.version}"
    scope = f"/namespaces/{_segment(namespace)}" if resource.namespaced and namespace else ""
    return f"{root}{scope}/{resource.plural}"


def _path(resource: Resource, key: Key) -> str:
    return f"{_collection(resource, key.namespace)}/{_segment(key.name)}"


def _segment(name: str) -> str:
    if name in ("", ".", ".."):
        raise ApiError(404, "no object can have this name")
    return quote(name, safe="")
