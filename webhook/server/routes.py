"""`/mutate` and `/validate` as plain ASGI: FastAPI's work for each request would cost more than all the rules."""

import asyncio
import time

from starlette.types import Receive, Scope, Send

from webhook.server.admission import Admission
from webhook.server.decision import Answer, Deferred, refusal
from webhook.server.limits import MAX_BODY_BYTES, MAX_HELD_BYTES, MIB
from webhook.server.live import Overloaded
from webhook.server.metrics import AdmissionMetrics

_TOO_LARGE = refusal(413, f"the body is larger than {MAX_BODY_BYTES // MIB} MiB")
_OVERLOADED = refusal(429, "Gatehouse is overloaded; try again")
_TOO_MUCH_HELD = f"more than {MAX_HELD_BYTES // MIB} MiB of requests are under way"
_ABANDONED = refusal(400, "the body was cut short")

_JSON = (b"content-type", b"application/json")
# The API server retries a 429 that has Retry-After, and on a new connection it may reach another replica.
_RETRY_ELSEWHERE = [(b"retry-after", b"1"), (b"connection", b"close")]


class HeldBytes:
    """The bytes of request bodies that are in memory while other requests run."""

    total = 0


class ReviewRoute:
    def __init__(self, name: str, admission: Admission, metrics: AdmissionMetrics, held: HeldBytes) -> None:
        self._name = name
        self._admission = admission
        self._metrics = metrics
        self._held = held

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.monotonic()
        body = _TOO_LARGE if _declared_length(scope) > MAX_BODY_BYTES else await self._read(receive)
        if isinstance(body, Answer):
            answer = body
        elif isinstance(first := self._admission.answer(self._name, body), Answer):
            answer = first
        else:
            answer = await self._resume(body, first, scope, started)

        headers = [_JSON, (b"content-length", b"%d" % len(answer.body))]
        if answer is _OVERLOADED:
            headers += _RETRY_ELSEWHERE
        self._metrics.count_request(
            self._name, answer.kind, answer.operation, answer.outcome, time.monotonic() - started
        )
        del body  # Sending may wait for a slow reader.
        # Calls that arrived together are all judged before any is answered. That takes a fifth less CPU than taking
        # turns with TLS and the kernel, and costs a lone call one turn of the loop.
        await asyncio.sleep(0)
        await send({"type": "http.response.start", "status": answer.status, "headers": headers})
        await send({"type": "http.response.body", "body": answer.body})

    async def _read(self, receive: Receive) -> bytes | Answer:
        """Only a body that arrives in several pieces counts as held, so a small one is always read."""
        chunks: list[bytes] = []
        held = 0
        try:
            while (message := await receive())["type"] == "http.request":
                chunks.append(chunk := message.get("body", b""))
                if held + len(chunk) > MAX_BODY_BYTES:
                    return _TOO_LARGE
                if not message.get("more_body"):
                    return b"".join(chunks)
                held += len(chunk)
                self._held.total += len(chunk)
                if self._held.total > MAX_HELD_BYTES:
                    return self._admission.shed(chunks[0], _TOO_MUCH_HELD) or _OVERLOADED
            return _ABANDONED
        finally:
            self._held.total -= held

    async def _resume(self, body: bytes, pending: Deferred | None, scope: Scope, started: float) -> Answer:
        self._held.total += len(body)
        try:
            if self._held.total > MAX_HELD_BYTES:
                return self._admission.shed(body, _TOO_MUCH_HELD) or _OVERLOADED
            return await self._admission.resume(self._name, body, pending, scope["query_string"], started)
        except Overloaded:
            return _OVERLOADED
        finally:
            self._held.total -= len(body)


def _declared_length(scope: Scope) -> int:
    for name, value in scope["headers"]:
        if name == b"content-length":
            return int(value.lstrip(b"0") or 0)
    return 0
