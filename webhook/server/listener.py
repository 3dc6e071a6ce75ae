"""Serves an application with uvicorn, adding the limits on connections that uvicorn lacks."""

import asyncio
import contextlib
import socket
import ssl
import time
from collections.abc import Iterator
from weakref import WeakValueDictionary

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from webhook.engine.errors import InputError
from webhook.server import limits

_one_discards = WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock]()


def bind(host: str, port: int) -> socket.socket:
    """Claims an address without listening yet. An empty host means every interface, in IPv4 and IPv6."""
    dual_stack = not host and socket.has_dualstack_ipv6()
    sock = socket.socket(socket.AF_INET6 if dual_stack or ":" in host else socket.AF_INET)
    try:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if dual_stack:
            sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        sock.bind((host, port))
    except (OSError, TypeError) as error:
        sock.close()
        raise InputError(f"cannot listen on {host}:{port}: {getattr(error, 'strerror', error)}") from error
    return sock


class _Connection(HttpToolsProtocol):
    """A connection with a deadline: for the request that is under way, or else for staying idle.

    The listener drops overdue connections once a second.
    """

    expires = 0.0
    idle = True
    _header_bytes = 0
    _body_is_arriving = False
    _discarding: asyncio.Task[None] | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._become_idle()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        # After a reset uvicorn leaves this timer running, which would hold 256 KiB of TLS buffers until it fires.
        if self.timeout_keep_alive_task:
            self.timeout_keep_alive_task.cancel()
        # So would requests that were never begun, since they and the connection refer to each other.
        self.pipeline.clear()
        self.cycle = None  # type: ignore[assignment]

    def data_received(self, data: bytes) -> None:
        if self.idle:
            self.idle, self.expires = False, time.monotonic() + limits.REQUEST_SECONDS
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > limits.MAX_HEADER_BYTES:
            self.transport.abort()
        elif self._body_is_arriving and not self.transport.is_closing() and self.cycle.response_complete:
            self.flow.pause_reading()
            self._discarding = self.loop.create_task(self._discard_more_at_its_turn())

    async def _discard_more_at_its_turn(self) -> None:
        """The rest of a body that is already answered. All at once, many would make each round of the loop long."""
        async with _one_discards.setdefault(self.loop, asyncio.Lock()):
            await asyncio.sleep(0)
        if not self.transport.is_closing():
            self.flow.resume_reading()

    def on_headers_complete(self) -> None:
        self._body_is_arriving = True
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._header_bytes, self._body_is_arriving = 0, False
        super().on_message_complete()
        # A request that is refused early is answered before the rest of its body has been discarded.
        if self.cycle.response_complete:
            self._become_idle()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle and self.cycle.response_complete and not self._body_is_arriving:
            self._become_idle()

    def _become_idle(self) -> None:
        self.idle, self.expires = True, time.monotonic() + limits.IDLE_SECONDS


class Listener(uvicorn.Server):
    def __init__(self, app: ASGIApp, sock: socket.socket, tls: ssl.SSLContext | None = None) -> None:
        self._socket = sock
        host, port = sock.getsockname()[:2]
        self.address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        super().__init__(
            uvicorn.Config(
                app,
                http=_Connection,
                ws="none",
                lifespan="off",
                interface="asgi3",
                ssl_context_factory=(lambda *_: tls) if tls else None,
                limit_connection_max_age=limits.CONNECTION_AGE_SECONDS,
                timeout_keep_alive=limits.IDLE_SECONDS,
                timeout_graceful_shutdown=limits.REQUEST_SECONDS,
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                date_header=False,
            )
        )

    async def listen(self) -> None:
        await self.serve([self._socket])

    def stop(self, *, after: float = 0) -> None:
        """Until then, calls are served and each answer closes its connection."""
        self.config.timeout_lame_duck = after  # type: ignore[assignment]
        self.should_exit = True

    async def on_tick(self, counter: int) -> bool:
        if counter % 10 == 0:
            self._sweep()
        return await super().on_tick(counter)

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The process handles signals, since it has more to stop than this."""
        yield

    def _sweep(self) -> None:
        """Drops overdue connections and, past the limit, those idle the longest, so that hoarding locks nobody out."""
        now = time.monotonic()
        connections = [each for each in self.server_state.connections if isinstance(each, _Connection)]
        surplus = len(connections) - limits.MAX_CONNECTIONS
        if surplus > 0:
            connections.sort(key=lambda each: (not each.idle, each.expires))
        for position, connection in enumerate(connections):
            if position < surplus or connection.expires < now:
                connection.transport.abort()
