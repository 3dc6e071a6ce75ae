"""Calls the server that a store names. A tenant may have chosen it, so it is trusted with nothing and never quoted."""

import asyncio
import itertools
import random
import ssl
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import quote as percent_encode
from urllib.parse import urlencode

import aiohttp
from yarl import URL

from webhook.engine.errors import InputError
from webhook.engine.model import Object
from webhook.kube.key_files import as_file
from webhook.kube.outbound import session_for
from webhook.kube.pacing import retry_after
from webhook.packs.external_secrets.sync import documents
from webhook.packs.external_secrets.sync.errors import Failure, TimedOut
from webhook.packs.external_secrets.sync.providers.interface import MAX_FETCHED_BYTES
from webhook.syntax.text import quote

TIMEOUT_SECONDS = 10
# Retries stop after half of a pass's time, so that the server's answer is reported and not a timeout of the pass.
_LONGEST_RETRYING_SECONDS = 60
_SHORTEST_WAIT_SECONDS = 0.05


class Tls(NamedTuple):
    """In PEM. Without an authority, the system's are trusted."""

    authority: bytes = b""
    certificate: bytes = b""
    key: bytes = b""


class HttpAnswer(NamedTuple):
    status: int
    # None if it is not a JSON object.
    body: Object | None
    retry_after: int | None = None

    @property
    def may_pass(self) -> bool:
        """Whether a retry may succeed. Vault answers 412 from a replica that has not caught up yet."""
        is_busy = self.status in (HTTPStatus.PRECONDITION_FAILED, HTTPStatus.TOO_MANY_REQUESTS)
        return is_busy or (self.status >= 500 and self.status != HTTPStatus.NOT_IMPLEMENTED)

    def expect_success(self, action: str) -> Object:
        if self.status == HTTPStatus.NO_CONTENT:
            return {}
        if self.status < 300 and self.body is not None:
            return self.body
        said = next((f"{each} {each.phrase}" for each in HTTPStatus if each == self.status), str(self.status))
        if self.status < 300:
            said += ", but not with JSON"
        elif self.status < 400:
            said += ", and no redirect is followed"
        raise Failure(f"could not {action}: the server answered {said}")


class Retries(NamedTuple):
    most: int = 0
    # Without one, the wait grows with each attempt, and is at least what the server asks for.
    interval: float | None = None

    def wait_after(self, attempt: int, answer: HttpAnswer) -> float:
        if self.interval is not None:
            return max(self.interval, _SHORTEST_WAIT_SECONDS)
        return max(attempt * random.uniform(1, 1.5), answer.retry_after or 0)


_NO_RETRIES = Retries()


@dataclass
class Server:
    session: aiohttp.ClientSession
    url: str
    tls: ssl.SSLContext
    headers: dict[str, str]
    retries: Retries

    async def call(
        self,
        method: str,
        path: str,
        body: Object | None = None,
        *,
        query: Mapping[str, str] = {},
        headers: Mapping[str, str] = {},
    ) -> HttpAnswer:
        steps = [step for step in path.split("/") if step]
        if "." in steps or ".." in steps:
            raise Failure(f'the path {quote(path)} may not have a step "." or ".."')
        target = f"{self.url}/{percent_encode('/'.join(steps))}{'?' if query else ''}{urlencode(query)}"
        sent = {"User-Agent": "gatehouse", **self.headers, **headers}
        attempts, give_up_at = itertools.count(1), time.monotonic() + _LONGEST_RETRYING_SECONDS
        while (answer := await self._send(method, target, body, sent)).may_pass:
            wait = self.retries.wait_after(attempt := next(attempts), answer)
            if attempt > self.retries.most or time.monotonic() + wait > give_up_at:
                break
            await asyncio.sleep(wait)
        return answer

    async def _send(self, method: str, target: str, body: Object | None, headers: Mapping[str, str]) -> HttpAnswer:
        try:
            async with self.session.request(
                method, URL(target, encoded=True), json=body, headers=headers, ssl=self.tls, allow_redirects=False
            ) as response:
                return HttpAnswer(response.status, await _read(response), retry_after(response.headers))
        except TimeoutError:
            raise TimedOut(f"the server did not answer within {TIMEOUT_SECONDS} s") from None
        except aiohttp.ClientConnectorCertificateError:
            raise Failure("the server's certificate is not trusted: check the CA and the host name") from None
        except (aiohttp.ClientError, OSError):
            raise Failure("the server cannot be reached") from None
        except ValueError:
            raise Failure("a token or a header holds a character that HTTP does not allow") from None


@asynccontextmanager
async def server_at(address: str, tls: Tls, retries: Retries = _NO_RETRIES) -> AsyncIterator[Server]:
    try:
        url = URL(address)
        if url.scheme not in ("http", "https") or not url.host or url.user or url.password or url.query or url.fragment:
            raise ValueError
    except ValueError:
        # Not shown, since it may hold a password.
        raise Failure("the server's address is not supported: expected https://HOST[:PORT][/PATH]") from None
    context = _context(tls)
    try:
        session = session_for(str(url), timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS))
    except InputError as error:
        raise Failure(str(error)) from None
    async with session:
        yield Server(session, str(url).rstrip("/"), context, {}, retries)


async def _read(response: aiohttp.ClientResponse) -> Object | None:
    received = bytearray()
    async for chunk in response.content.iter_any():
        received += chunk
        if len(received) > MAX_FETCHED_BYTES:
            raise Failure("the server's answer is larger than 4 MiB")
    try:
        body = documents.decode(bytes(received))
    except Failure:
        return None
    return body if isinstance(body, dict) else None


# Loading the system's CAs takes longer than a whole pass.
@lru_cache(maxsize=32)
def _context(tls: Tls) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cadata=tls.authority.decode("ascii", "ignore") or None)
    except (ssl.SSLError, ValueError):
        raise Failure("the CA is not a PEM certificate") from None
    # From 3.13 Python refuses many private CAs that Go accepts. They are still verified.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if tls.certificate or tls.key:
        with as_file(tls.certificate + b"\n" + tls.key) as path:
            try:
                context.load_cert_chain(path, password="")
            except ssl.SSLError:
                raise Failure("the client certificate and its key are not a pair in PEM") from None
    return context
