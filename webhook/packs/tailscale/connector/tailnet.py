"""How a proxy joins the tailnet, and leaves it."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import quote

import aiohttp
import msgspec

from webhook.controller.adapter import ProvisioningFailed
from webhook.engine.errors import InputError
from webhook.engine.model import Key, Object
from webhook.engine.resources import SECRET
from webhook.kube.client import Client
from webhook.kube.outbound import proxy_for, session_for
from webhook.kube.pacing import retry_after
from webhook.packs.tailscale.connector import node_secret
from webhook.packs.tailscale.connector.node_secret import AuthKey
from webhook.repo.encoding import read_text
from webhook.syntax.text import printable, shorten

_TIMEOUT = aiohttp.ClientTimeout(total=30)
_TOKEN_MARGIN_SECONDS = 60


class Tailnet(Protocol):
    # True if each proxy gets a key of its own, which is kept until it has joined. A shared key is read anew each time.
    mints_keys: bool

    async def auth_key(self, tags: Sequence[str]) -> AuthKey: ...

    async def revoke_key(self, key_id: str) -> None: ...

    async def delete_device(self, device_id: str) -> None: ...


class SharedKey:
    """A reusable key from a Secret. It is read each time and never cached."""

    mints_keys = False

    def __init__(self, client: Client, secret: Key) -> None:
        self._client = client
        self._secret = secret

    async def auth_key(self, tags: Sequence[str]) -> AuthKey:
        if key := node_secret.text(await self._client.get(SECRET, self._secret), "authkey"):
            return AuthKey(key)
        raise ProvisioningFailed(f"Secret {self._secret.namespace}/{self._secret.name} is missing or has no authkey")

    async def revoke_key(self, key_id: str) -> None:
        """An auth key gives no access to the control server's API, so a key that was minted earlier has to expire."""

    async def delete_device(self, device_id: str) -> None:
        """An auth key gives no access to the control server's API, so the device stays listed there."""


class TailscaleApi:
    """Mints a single-use key for each proxy, with an OAuth client."""

    mints_keys = True

    def __init__(self, url: str, client_id_file: Path, client_secret_file: Path) -> None:
        self._url = url.rstrip("/")
        # A proxy setting that cannot be used stops the start.
        proxy_for(url)
        self._files = {"client_id": client_id_file, "client_secret": client_secret_file}
        self._token = ""
        self._token_expires = 0.0
        self._throttled: tuple[float, str] = (0, "")

    async def auth_key(self, tags: Sequence[str]) -> AuthKey:
        create = {"reusable": False, "ephemeral": False, "preauthorized": True, "tags": list(tags)}
        body = {"capabilities": {"devices": {"create": create}}, "expirySeconds": 0, "description": ""}
        minted = await self._authorized("mint an auth key", "POST", "tailnet/-/keys", json=body)
        key = _field(minted, "key")
        return AuthKey(key, str(minted.get("id") or node_secret.id_in(key)), node_secret.listed(tags))

    async def revoke_key(self, key_id: str) -> None:
        await self._delete("revoke an auth key", "tailnet/-/keys", key_id)

    async def delete_device(self, device_id: str) -> None:
        await self._delete("delete the device", "device", device_id)

    async def _delete(self, purpose: str, collection: str, id_: str) -> None:
        # The id comes from a Secret that a pod can write, so it must not be able to name another path.
        if not id_.strip("."):
            return
        try:
            await self._authorized(purpose, "DELETE", f"{collection}/{quote(id_, safe='')}")
        except _Refused as refused:
            if refused.status != 404 or refused.path.startswith("oauth"):
                raise

    async def _authorized(self, purpose: str, method: str, path: str, **content: Any) -> Object:
        if time.monotonic() < self._token_expires:
            try:
                return await self._call(purpose, method, path, self._token, **content)
            except _Refused as refused:
                if refused.status != 401:
                    raise
        await self._log_in()
        return await self._call(purpose, method, path, self._token, **content)

    async def _log_in(self) -> None:
        self._token_expires = 0
        try:
            # Read each time, so that rotated credentials need no restart.
            form = {field: read_text(file).strip() for field, file in self._files.items()}
        except InputError as error:
            raise ProvisioningFailed(str(error)) from error
        granted = await self._call(
            "log in", "POST", "oauth/token", "", data=form | {"grant_type": "client_credentials"}
        )
        lifetime = granted.get("expires_in")
        self._token = _field(granted, "access_token")
        self._token_expires = time.monotonic() + (lifetime if isinstance(lifetime, int) else 0) - _TOKEN_MARGIN_SECONDS

    async def _call(self, purpose: str, method: str, path: str, token: str, **content: Any) -> Object:
        # Retry-After holds for every Connector, and also for one that an edit has woken early.
        until, reason = self._throttled
        if (remaining := until - time.monotonic()) > 0:
            raise ProvisioningFailed(reason, retry_after=remaining)
        headers = {"User-Agent": "gatehouse"} | ({"Authorization": f"Bearer {token}"} if token else {})
        try:
            async with (
                session_for(self._url, timeout=_TIMEOUT, headers=headers) as session,
                session.request(method, f"{self._url}/api/v2/{path}", allow_redirects=False, **content) as response,
            ):
                body = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ProvisioningFailed(f"could not {purpose}: Tailscale's API cannot be reached") from error
        try:
            answer = msgspec.json.decode(body, type=dict[str, Any])
        except msgspec.DecodeError:
            answer = {}
        if response.status >= 300:
            detail = shorten(printable(str(answer.get("message", response.reason))), 300)
            message = f"could not {purpose}: Tailscale's API answered {response.status}: {detail}"
            seconds = retry_after(response.headers) or 0
            self._throttled = (time.monotonic() + seconds, message)
            raise _Refused(message, response.status, path, seconds)
        return answer


class _Refused(ProvisioningFailed):
    def __init__(self, message: str, status: int, path: str, retry_after: float) -> None:
        super().__init__(message, retry_after=retry_after)
        self.status = status
        self.path = path


def _field(answer: Object, name: str) -> str:
    if not isinstance(value := answer.get(name), str) or not value:
        raise ProvisioningFailed(f"Tailscale's API answered without {name}")
    return value
