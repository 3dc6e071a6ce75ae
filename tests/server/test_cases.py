"""Recorded and written-down answers, through a real `gatehouse serve --facts` over TLS."""

import json

import pytest
from jsonpointer import resolve_pointer

from tests.support.cases import SMALL_CASES, defaulted, recorded
from tests.support.reviews import admit
from tools.replica import Replica


def serving(folder, objects):
    (folder / "facts.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    return Replica(folder, "--facts", folder / "facts.json")


def test_every_decision_of_config_connectors_own_webhook_is_reproduced(tmp_path):
    decisions = recorded("config-connector-decisions")
    namespaces = [{"apiVersion": "v1", "kind": "Namespace", "metadata": each["namespace"]} for each in decisions]
    assert len(decisions) == 3159
    with serving(tmp_path, namespaces) as gatehouse, gatehouse.client() as client:
        for decision in decisions:
            allowed, final, _, _ = admit(client, decision["object"], decision.get("oldObject"))
            assert allowed == decision["allowed"], decision
            if allowed:
                stored = final["metadata"].get("annotations", {}), final.get("spec", {})
                assert stored == defaulted(decision), decision


@pytest.mark.parametrize("name", SMALL_CASES)
def test_every_case_holds(tmp_path, name):
    file = SMALL_CASES[name]
    assert file["cases"]
    with serving(tmp_path, file["facts"]) as gatehouse, gatehouse.client() as client:
        for case in file["cases"]:
            expect, result = case["expect"], admit(client, case["object"], case.get("oldObject"))
            text, context = "\n".join([result.denial, *result.warnings]), (case["name"], result)
            assert result.allowed == expect["allowed"], context
            assert bool(result.warnings) == expect.get("warns", bool(result.warnings)), context
            for pointer, value in (expect.get("sets", {}) | dict.fromkeys(expect.get("absent", []))).items():
                assert resolve_pointer(result.object, pointer, None) == value, context
            assert all(phrase in text for phrase in expect.get("says", [])), context
            secrets = expect.get("never", [])
            assert not any(
                secret in text + gatehouse.log.read_text() + gatehouse.probe("/metrics").text for secret in secrets
            )
