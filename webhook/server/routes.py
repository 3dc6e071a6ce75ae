"""`/mutate` and `/validate` as plain ASGI: FastAPI's work for each request would cost more than all the rules."""

import asyncio
import time
from contextlib import suppress

from starlette.types import Receive, Scope, Send

from webhook.isolation.limits import MAX_BYTES_IN_PLACE
from webhook.isolation.turns import Tenant
from webhook.server.admission import NO_TURN, Admission, patience
from webhook.server.decision import Answer, Deferred, refusal
from webhook.server.envelope import tenant_of
from webhook.server.held import HeldBodies, NoRoom
from webhook.server.limits import MAX_BODY_BYTES, MIB
from webhook.server.live import Overloaded, time_allowed
from webhook.server.metrics import AdmissionMetrics

_TOO_LARGE = refusal(413, f"the body is larger than {MAX_BODY_BYTES // MIB} MiB")
_OVERLOADED = refusal(429, "Gatehouse is overloaded; try again")
_ABANDONED = refusal(400, "the body was cut short")

_JSON = (b"content-type", b"application/json")
# The API server retries a 429 that has Retry-After, and on a new connection it may reach another replica.
_RETRY_ELSEWHERE = [(b"retry-after", b"1"), (b"connection", b"close")]
# About what it costs the event loop to decrypt and copy a body.
_SECONDS_PER_BYTE = 0.004 / MIB


class ReviewRoute:
    def __init__(self, name: str, admission: Admission, metrics: AdmissionMetrics, held: HeldBodies) -> None:
        self._name = name
        self._admission = admission
        self._metrics = metrics
        self._held = held

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.monotonic()
        body = await self._read(scope, receive, started)
        if isinstance(body, Answer):
            answer = body
        elif isinstance(first := self._admission.answer(self._name, body), Answer):
            answer = first
        else:
            answer = await self._resume(body, first, started + time_allowed(scope["query_string"]))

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

    async def _read(self, scope: Scope, receive: Receive, started: float) -> bytes | Answer:
        if (declared := _declared_length(scope)) > MAX_BODY_BYTES:
            return _TOO_LARGE
        start = b""
        while len(start) <= MAX_BYTES_IN_PLACE:
            if (message := await receive())["type"] != "http.request":
                return _ABANDONED
            start += bytes(message.get("body", b""))
            if not message.get("more_body"):
                return start
        tenant, deadline = tenant_of(start), started + time_allowed(scope["query_string"])
        try:
            with self._held.holding(tenant, declared or MAX_BODY_BYTES):
                async with asyncio.timeout(deadline - time.monotonic()):
                    return await self._read_on(receive, start, tenant, deadline, keep=True)
        except TimeoutError:
            return self._shed(start, "this large object could not be read within the call's timeout")
        except NoRoom as reason:
            # After an answer the listener discards the rest, and no tenant is charged for that.
            with suppress(TimeoutError):
                async with asyncio.timeout(patience(deadline)):
                    await self._read_on(receive, start, tenant, deadline, keep=False)
            return self._shed(start, str(reason))

    async def _read_on(
        self, receive: Receive, start: bytes, tenant: Tenant, deadline: float, *, keep: bool
    ) -> bytes | Answer:
        """Takes the rest of a large body a piece at a time, each at its tenant's turn. TCP holds the sender back."""
        pieces, piece, size = [start], start, len(start)
        while size <= MAX_BODY_BYTES:
            try:
                async with asyncio.timeout(patience(deadline)):
                    await self._admission.turns.run(tenant, lambda: None, entails=len(piece) * _SECONDS_PER_BYTE)
            except TimeoutError:
                return self._shed(start, NO_TURN)
            if (message := await receive())["type"] != "http.request":
                return _ABANDONED
            size += len(piece := message.get("body", b""))
            if keep:
                pieces.append(piece)
            if size <= MAX_BODY_BYTES and not message.get("more_body"):
                return b"".join(pieces)
        return _TOO_LARGE

    async def _resume(self, body: bytes, pending: Deferred | None, deadline: float) -> Answer:
        tenant = tenant_of(body)
        try:
            with self._held.holding(tenant, len(body)):
                return await self._admission.resume(self._name, body, pending, tenant, deadline)
        except NoRoom as reason:
            return self._shed(body, str(reason))
        except Overloaded:
            return _OVERLOADED

    def _shed(self, start_of_body: bytes, reason: str) -> Answer:
        return self._admission.shed(start_of_body, reason) or _OVERLOADED


def _declared_length(scope: Scope) -> int:
    for name, value in scope["headers"]:
        if name == b"content-length":
            return int(value.lstrip(b"0") or 0)
    return 0
