"""A small API client over plain mappings, with a deadline on every call.

The library supplies credentials and transport. Its generated API classes cost over a second and 25 MiB to load, and
drop the fields that they do not know.
"""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager
from urllib.parse import quote, urlencode

import aiohttp
import msgspec

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Key, Object, Resource
from webhook.kube.credentials import Credentials
from webhook.kube.decoding import decode, lines, objects, slices
from webhook.kube.pacing import retry_after
from webhook.kube.paging import bounded_pages
from webhook.kube.transport import Transport

FIELD_MANAGER = "gatehouse"

# As in client-go.
_MAX_RETRIES = 10
_METADATA = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1"


class ApiError(Exception):
    """A call that failed. `status` is 0 when no usable answer came. `causes` are the API server's codes for why."""

    def __init__(self, status: int, message: str, causes: Collection[str] = ()) -> None:
        super().__init__(f"{status} {message}" if status else message)
        self.status = status
        self.causes = causes

    @property
    def is_conflict(self) -> bool:
        return self.status == 409


class _Silence(ApiError):
    """The API server was reached, and did not answer in time."""


class Client:
    """Each client has its own connections, so one's backlog never delays another's calls."""

    def __init__(
        self, credentials: Credentials, *, timeout: float = 10, gate: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        """`gate` is awaited before every call, to pace it or to refuse it."""
        self._timeout = timeout
        self._gate = gate
        self._transport = Transport(credentials)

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
        """A list, in parts that are small enough to work through without giving other tasks a turn.

        Each comes with the list's resourceVersion. From a server that ignores `limit`, only the last one may have it.
        """
        headers = {"Accept": _METADATA.format("List")} if metadata_only else {}
        path = _collection(resource, namespace)
        # Lists of built-in kinds leave these out.
        kind = {"apiVersion": resource.api_version, "kind": resource.kind}
        pages = bounded_pages(lambda paging: self._request("GET", path, {**query, **paging}, headers), _Silence)
        with _as_api_errors(self._timeout):
            async with aclosing(pages):
                async for page in pages:
                    for run in slices(page.items):
                        yield (item | kind for item in await objects(run)), page.version

    async def revision(self, resource: Resource, namespace: str = "", query: Mapping[str, str] = {}) -> str:
        """The resourceVersion that a list would have right now."""
        path, headers = _collection(resource, namespace), {"Accept": _METADATA.format("List")}
        listed = await self._call("GET", path, {**query, "limit": "1"}, headers=headers)
        return str(listed["metadata"].get("resourceVersion", ""))

    async def watch(
        self, resource: Resource, namespace: str, query: Mapping[str, str], *, seconds: int, metadata_only: bool = False
    ) -> AsyncGenerator[tuple[str, Object]]:
        """Events, until the server ends the watch after `seconds`. If it does not, the connection is dead."""
        query = {**query, "watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(seconds)}
        headers = {"Accept": _METADATA.format("")} if metadata_only else {}
        path, timeout = _collection(resource, namespace), seconds + min(seconds, 5)
        async with self._request("GET", path, query, headers, timeout=timeout) as response:
            async for line in lines(response.content.iter_any()):
                event = await decode(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"].get("code", 500), event["object"].get("message", ""))
                # Taken out, so that a quiet watch does not hold on to its last object.
                yield event["type"], event.pop("object")

    async def create(
        self, resource: Resource, obj: Object, *, dry_run: bool = False, manager: str = FIELD_MANAGER
    ) -> Object:
        return await self._call("POST", _collection(resource, Key.of(obj).namespace), _write(dry_run, manager), obj)

    async def update(
        self, resource: Resource, obj: Object, *, dry_run: bool = False, manager: str = FIELD_MANAGER
    ) -> Object:
        return await self._call("PUT", _path(resource, Key.of(obj)), _write(dry_run, manager), obj)

    async def update_status(self, resource: Resource, obj: Object) -> Object:
        return await self._call("PUT", f"{_path(resource, Key.of(obj))}/status", _write(), obj)

    async def patch(
        self,
        resource: Resource,
        stored: Object,
        patch: Object,
        *,
        strategic: bool = False,
        manager: str = FIELD_MANAGER,
    ) -> Object:
        """A merge patch that fails with 409 unless the object still is as `stored`."""
        metadata = {**patch.get("metadata", {}), "resourceVersion": stored["metadata"]["resourceVersion"]}
        headers = {"Content-Type": f"application/{'strategic-' if strategic else ''}merge-patch+json"}
        path = _path(resource, Key.of(stored))
        return await self._call("PATCH", path, _write(manager=manager), {**patch, "metadata": metadata}, headers)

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
        timeout = self._timeout
        async with self._request(method, path, query, headers, body, timeout=timeout, patience=timeout) as response:
            return await decode(await response.read())

    @asynccontextmanager
    async def _request(
        self,
        method: str,
        path: str,
        query: Mapping[str, str],
        headers: Mapping[str, str],
        body: Object | None = None,
        *,
        timeout: float | None = None,
        patience: float = math.inf,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Without a `timeout`, the answer may take as long as it keeps coming.

        A refusal with Retry-After is waited out and the request sent again, for up to `patience` seconds in all.
        """
        target, headers = f"{path}?{urlencode(query)}", {"User-Agent": FIELD_MANAGER, **headers}
        limits = aiohttp.ClientTimeout(total=timeout, connect=self._timeout, sock_read=timeout or self._timeout)
        give_up_at = time.monotonic() + patience
        for retries_left in range(_MAX_RETRIES, -1, -1):
            if self._gate:
                await self._gate()
            with _as_api_errors(timeout or self._timeout):
                async with self._transport.send(method, target, headers, body, limits) as response:
                    if response.status < 300:
                        yield response
                        return
                    refusal = _refusal(response, await response.read())
            if (wait := _wait_asked_for(response)) is None or not retries_left:
                raise refusal
            # If the wait is too long, we still wait as long as we may. Otherwise the caller would try again at once.
            await asyncio.sleep(min(wait, remaining := give_up_at - time.monotonic()))
            if wait >= remaining:
                raise refusal


def _wait_asked_for(response: aiohttp.ClientResponse) -> int | None:
    # A 504 is left to the caller: a watch from a resourceVersion that the server does not have must list again.
    may_pass = response.status == 429 or (response.status >= 500 and response.status != 504)
    return retry_after(response.headers) if may_pass else None


@contextmanager
def _as_api_errors(timeout: float) -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        failure = _Silence if isinstance(error, aiohttp.SocketTimeoutError) else ApiError
        raise failure(0, f"the API server did not answer within {timeout:g} s") from error
    except aiohttp.ClientHttpProxyError as error:
        raise ApiError(0, f"the API server cannot be reached: the proxy answered {error.status}") from error
    except (aiohttp.ClientError, OSError) as error:
        raise ApiError(0, f"the API server cannot be reached: {type(error).__name__}") from error
    except msgspec.DecodeError as error:
        raise ApiError(0, f"the API server's answer cannot be read: {error}") from error


def _refusal(response: aiohttp.ClientResponse, body: bytes) -> ApiError:
    """The body is a Status, unless it comes from a proxy."""
    try:
        status = Field(msgspec.json.decode(body))
        message = status["message"].text()
        causes = [cause["reason"].text() for cause in status["details"]["causes"].items()]
    except (msgspec.DecodeError, UnicodeDecodeError, Malformed):
        message, causes = "", []
    return ApiError(response.status, message or response.reason or "", causes)


def _write(dry_run: bool = False, manager: str = FIELD_MANAGER) -> dict[str, str]:
    return {"fieldManager": manager} | ({"dryRun": "All"} if dry_run else {})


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
