"""A TCP proxy on loopback: a Service's load balancer, or a network between Gatehouse and the API server."""

import asyncio
import contextlib
import itertools
import re
import ssl
import threading
import time
from typing import NamedTuple

from tools.processes import free_port

_REQUEST_LINE = re.compile(rb"(GET|POST|PUT|PATCH|DELETE) (\S+) HTTP/1.1\r\n")


class Request(NamedTuple):
    at: float
    method: str
    path: str

    @property
    def writes(self):
        return self.method != "GET" and "dryRun" not in self.path

    @property
    def watches(self):
        return "watch=true" in self.path


class Proxy:
    """Hands connections to `backends` in turn. The hooks see requests only where the client speaks plain HTTP."""

    def __init__(self, backends, *, host="127.0.0.1", port=0, tls=None):
        self.backends = list(backends)
        self.port = port or free_port()
        self.requests = []
        self.accepted = []
        # Requests for which this is true are never delivered.
        self.drop = lambda request: False
        # The answer to a request waits while this is true for it.
        self.hold = lambda request: False
        # Called when the answer to a request has come, before the client has it.
        self.answered = lambda request: None
        self._host, self._tls = host, tls
        self._turns = itertools.count()
        self._clients = {}
        self._loop = asyncio.new_event_loop()

    @classmethod
    def before(cls, cluster):
        return cls([cluster.port], tls=ssl.create_default_context(cafile=cluster.ca_file))

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def writes(self):
        return [request for request in self.requests if request.writes]

    def __enter__(self):
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._server = self._call(asyncio.start_server(self._connect, self._host, self.port))
        return self

    def __exit__(self, *_):
        async def stop():
            self._server.close()
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

        self._call(stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def end_connections(self):
        """Returns when every client has closed its side too, so its next call is sure to dial anew."""

        async def end():
            for writer in list(self._clients):
                with contextlib.suppress(OSError, RuntimeError):
                    writer.write_eof()
            await asyncio.gather(*self._clients.values(), return_exceptions=True)

        self._call(end())

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(60)

    async def _connect(self, client_reader, client_writer):
        self._clients[client_writer] = asyncio.current_task()
        backend_writer, current = None, [None]
        try:
            with contextlib.suppress(OSError, RuntimeError, asyncio.CancelledError):
                port = self.backends[next(self._turns) % len(self.backends)]
                backend_reader, backend_writer = await asyncio.open_connection("127.0.0.1", port, ssl=self._tls)
                answers = asyncio.create_task(self._pass_answers(backend_reader, client_writer, current))
                try:
                    await self._pass_requests(client_reader, backend_writer, current)
                finally:
                    answers.cancel()
        finally:
            del self._clients[client_writer]
            client_writer.close()
            if backend_writer:
                backend_writer.transport.abort()

    async def _pass_requests(self, reader, writer, current):
        dropping = False
        while data := await reader.read(65536):
            if line := _REQUEST_LINE.match(data):
                current[0] = Request(time.monotonic(), line[1].decode(), line[2].decode())
                self.requests.append(current[0])
                dropping = dropping or self.drop(current[0])
            if not dropping:
                writer.write(data)

    async def _pass_answers(self, reader, writer, current):
        with contextlib.suppress(OSError, RuntimeError):
            while data := await reader.read(65536):
                if current[0] and data.startswith(b"HTTP/1.1"):
                    self.accepted += [current[0]] if data.startswith(b"HTTP/1.1 2") else []
                    self.answered(current[0])
                while current[0] and self.hold(current[0]):
                    await asyncio.sleep(0.01)
                writer.write(data)
                await writer.drain()
        with contextlib.suppress(OSError, RuntimeError):
            writer.write_eof()
