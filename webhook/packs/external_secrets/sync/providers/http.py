"""Calls the server that a store names. A tenant may have chosen it, so it is trusted with nothing and never quoted."""

import os
import ssl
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
from webhook.kube.outbound import session_for
from webhook.packs.external_secrets.sync import documents
from webhook.packs.external_secrets.sync.errors import Failure, TimedOut
from webhook.packs.external_secrets.sync.providers.interface import MAX_FETCHED_BYTES
from webhook.syntax.text import quote

TIMEOUT_SECONDS = 10


class Tls(NamedTuple):
    """In PEM. Without an authority, the system's are trusted."""

    authority: bytes = b""
    certificate: bytes = b""
    key: bytes = b""


class Answer(NamedTuple):
    status: int
    # None if it is not a JSON object.
    body: Object | None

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


@dataclass
class Server:
    session: aiohttp.ClientSession
    url: str
    tls: ssl.SSLContext
    headers: dict[str, str]

    async def call(
        self,
        method: str,
        path: str,
        body: Object | None = None,
        *,
        query: Mapping[str, str] = {},
        headers: Mapping[str, str] = {},
    ) -> Answer:
        steps = [step for step in path.split("/") if step]
        if "." in steps or ".." in steps:
            raise Failure(f'the path {quote(path)} may not have a step "." or ".."')
        target = f"{self.url}/{percent_encode('/'.join(steps))}{'?' if query else ''}{urlencode(query)}"
        sent = {"User-Agent": "gatehouse", **self.headers, **headers}
        try:
            async with self.session.request(
                method, URL(target, encoded=True), json=body, headers=sent, ssl=self.tls, allow_redirects=False
            ) as response:
                return Answer(response.status, await _read(response))
        except TimeoutError:
            raise TimedOut(f"the server did not answer within {TIMEOUT_SECONDS} s") from None
        except aiohttp.ClientConnectorCertificateError:
            raise Failure("the server's certificate is not trusted: check the CA and the host name") from None
        except (aiohttp.ClientError, OSError):
            raise Failure("the server cannot be reached") from None
        except ValueError:
            raise Failure("a token or a header holds a character that HTTP does not allow") from None


@asynccontextmanager
async def server_at(address: str, tls: Tls) -> AsyncIterator[Server]:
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
        yield Server(session, str(url).rstrip("/"), context, {})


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
        # The library reads a key only from a file. This one is in memory, so the key reaches no disk.
        with os.fdopen(os.memfd_create("client-certificate"), "wb", buffering=0) as file:
            file.write(tls.certificate + b"\n" + tls.key)
            try:
                context.load_cert_chain(f"/proc/self/fd/{file.fileno()}", password="")
            except ssl.SSLError:
                raise Failure("the client certificate and its key are not a pair in PEM") from None
    return context
