"""The application that the API server calls."""

import asyncio
from functools import cached_property
from importlib.metadata import version

from starlette.types import ASGIApp, Receive, Scope, Send

from webhook.engine.verdict import Verdict
from webhook.server import openapi
from webhook.server.admission import Admission
from webhook.server.held import HeldBodies
from webhook.server.metrics import AdmissionMetrics
from webhook.server.routes import ReviewRoute


class WebhookApp:
    def __init__(self, admission: Admission, metrics: AdmissionMetrics, example: Verdict) -> None:
        self._example = example
        held = HeldBodies()
        self._reviews = {f"/{name}": ReviewRoute(name, admission, metrics, held) for name in ("mutate", "validate")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The two routes skip FastAPI's middleware and router, which together cost about as much as the rest of a call.
        if scope["type"] == "http" and scope["method"] == "POST" and (route := self._reviews.get(scope["path"])):
            await route(scope, receive, send)
        else:
            # In a thread, so that reviews go on while FastAPI is loaded.
            app = await asyncio.to_thread(lambda: self._fastapi)
            await app(scope, receive, send)

    @cached_property
    def _fastapi(self) -> ASGIApp:
        """Serves the API's description, and errors for other requests. Most replicas never need to load it."""
        from fastapi import FastAPI

        app = FastAPI(title="Gatehouse", redoc_url=None)
        document = openapi.document(version("gatehouse"), self._example)
        app.openapi = lambda: document  # type: ignore[method-assign]
        for path, route in self._reviews.items():
            app.router.add_route(path, route, methods=["POST"])  # type: ignore[arg-type]
        return app
