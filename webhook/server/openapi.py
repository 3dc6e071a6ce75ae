"""The OpenAPI document. FastAPI cannot derive it from plain ASGI routes, so it comes from the codec's own types."""

import msgspec

from webhook.engine.fields import Field
from webhook.engine.judging import as_malformed
from webhook.engine.model import Change, Object
from webhook.engine.verdict import Verdict
from webhook.server import response
from webhook.server.envelope import V1
from webhook.server.limits import MAX_BODY_BYTES, MIB
from webhook.server.review import AdmissionReview

_UID = "705ab4f5-6393-11e8-b7cc-42010a800002"


def document(version: str, example: Verdict) -> Object:
    """`example` is a write that gets defaults. With a list for its spec, it also serves to show a denial."""
    miswritten = Change.of({**example.change.new, "spec": []})
    denied = Verdict(miswritten, (), as_malformed([Field([], ("spec",)).wrong_type("a map")], miswritten))
    _, schemas = msgspec.json.schema_components(
        [AdmissionReview, response.AnsweredReview], ref_template="#/components/schemas/{name}"
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Gatehouse", "version": version, "description": "A Kubernetes admission webhook."},
        "paths": {
            "/mutate": _operation("mutate", "Fill in what an object inherits", example),
            "/validate": _operation("validate", "Check the final object", denied),
        },
        "components": {"schemas": schemas},
    }


def _operation(name: str, summary: str, verdict: Verdict) -> Object:
    request = {
        "apiVersion": V1,
        "kind": "AdmissionReview",
        "request": {"uid": _UID, "operation": "CREATE", "object": verdict.change.new},
    }
    answer = msgspec.json.decode(response.encode(V1, response.for_verdict(_UID, verdict)))
    timeout = {"name": "timeout", "in": "query", "description": "How long the caller waits, such as 5s."}
    return {
        "post": {
            "operationId": name,
            "summary": summary,
            "parameters": [timeout | {"schema": {"type": "string"}}],
            "requestBody": {"required": True, "content": _content("AdmissionReview", request)},
            "responses": {
                "200": {
                    "description": "The verdict. In `status`, 403 is a denial and 503 an error to retry.",
                    "content": _content("AnsweredReview", answer),
                },
                "400": {"description": "The body is not an AdmissionReview. `detail` says why."},
                "413": {"description": f"The body is larger than {MAX_BODY_BYTES // MIB} MiB."},
                "429": {"description": "Overloaded. Try again after `Retry-After` seconds."},
            },
        }
    }


def _content(schema: str, example: Object) -> Object:
    reference = {"$ref": f"#/components/schemas/{schema}"}
    return {"application/json": {"schema": reference, "examples": {"create": {"value": example}}}}
