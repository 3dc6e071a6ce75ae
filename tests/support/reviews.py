"""Calls the two routes as an API server does."""

import base64
import json
from typing import NamedTuple

import jsonpatch


def review(obj, old=None, **request):
    operation = "CREATE" if old is None else "UPDATE"
    request = {"uid": "the-uid", "operation": operation, "object": obj, "oldObject": old, **request}
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}


def call(client, route, obj, old=None, **request):
    answer = client.post(route, json=review(obj, old, **request))
    assert answer.status_code == 200, answer.text
    assert answer.json()["response"]["uid"] == "the-uid"
    return answer.json()["response"]


def patched(obj, response):
    assert ("patch" in response) == (response.get("patchType") == "JSONPatch")
    return jsonpatch.apply_patch(obj, json.loads(base64.b64decode(response["patch"]))) if "patch" in response else obj


class Admitted(NamedTuple):
    allowed: bool
    object: dict
    denial: str
    warnings: list


def admit(client, obj, old=None):
    response = call(client, "/mutate", obj, old)
    warnings = response.get("warnings", [])
    if response["allowed"]:
        obj = patched(obj, response)
        response = call(client, "/validate", obj, old)
        assert "patch" not in response
        warnings += response.get("warnings", [])
    assert response["allowed"] or response["status"]["code"] == 403
    return Admitted(response["allowed"], obj, response.get("status", {}).get("message", ""), warnings)
