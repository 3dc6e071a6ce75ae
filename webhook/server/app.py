"""The FastAPI application that the API server calls."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from webhook.engine.verdict import Verdict
from webhook.server import openapi
from webhook.server.admission import Admission
from webhook.server.held import HeldBodies
from webhook.server.metrics import AdmissionMetrics
from webhook.server.routes import ReviewRoute


class WebhookApp(FastAPI):
    def __init__(self, admission: Admission, metrics: AdmissionMetrics, example: Verdict) -> None:
        super().__init__(title="Gatehouse", redoc_url=None)
        self._example = example
        held = HeldBodies()
        self._reviews = {f"/{name}": ReviewRoute(name, admission, metrics, held) for name in ("mutate", "validate")}
        for path, route in self._reviews.items():
            self.router.add_route(path, route, methods=["POST"])  # type: ignore[arg-type]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The two routes skip FastAPI's middleware and router, which together cost about as much as the rest of a call.
        if scope["type"] == "http" and scope["method"] == "POST" and (route := self._reviews.get(scope["path"])):
            await route(scope, receive, send)
        else:
            await super().__call__(scope, receive, send)

    def openapi(self) -> dict[str, Any]:
        if not self.openapi_schema:
            self.openapi_schema = openapi.document(version("gatehouse"), self._example)
        return self.openapi_schema
