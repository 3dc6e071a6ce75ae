"""Sends one request with the current credentials, over the library's connections."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
from kubernetes.aio.client.rest import RESTClientObject

from webhook.engine.model import Object
from webhook.kube.credentials import Credentials, Login


class Transport:
    """A connection keeps the client certificate that it was made with, so a new certificate gets a new pool."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._pools: dict[bytes, Any] = {}
        self._calls = Counter[bytes]()
        self._newest = b""

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].close()

    @asynccontextmanager
    async def send(
        self, method: str, target: str, headers: Mapping[str, str], body: Object | None, timeout: aiohttp.ClientTimeout
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """After a 401 it is sent once more, if other credentials can be had."""
        for may_repeat in (True, False):
            async with asyncio.timeout(timeout.connect):
                login = await self._credentials.login()
            url = login.configuration.host.rstrip("/") + target
            authorization = {"Authorization": login.authorization} if login.authorization else {}
            async with self._pool(login) as pool:
                sent = await pool.request(method, url, {**headers, **authorization}, body, _request_timeout=timeout)
                async with sent.response as response:
                    if response.status == 401 and may_repeat:
                        async with asyncio.timeout(timeout.connect):
                            if await self._credentials.replace(login):
                                continue
                    yield response
                    return

    @asynccontextmanager
    async def _pool(self, login: Login) -> AsyncIterator[Any]:
        key = self._newest = login.connection
        if key not in self._pools:
            self._pools[key] = RESTClientObject(login.configuration)
        self._calls[key] += 1
        try:
            yield self._pools[key]
        finally:
            self._calls -= Counter([key])
            # An older pool is closed only when its calls have ended, so that a renewal fails none of them.
            idle = [self._pools.pop(each) for each in self._pools.keys() - {self._newest, *self._calls}]
            for pool in idle:
                await pool.close()
