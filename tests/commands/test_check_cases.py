"""The recorded cases, which the server answers too, through the commands on files."""

import jsonpointer
import pytest

from tests.support.cases import SMALL_CASES, defaulted, recorded
from tests.support.commands import gatehouse, in_a_scratch_folder, manifest, write  # noqa: F401

# Files cannot know that an object does not exist, or what a placeholder will become.
UNKNOWN_OFFLINE = {"a class that is not there yet", "an unexpanded placeholder is pointed out"}


def small_cases():
    for name, content in SMALL_CASES.items():
        for case in content["cases"]:
            yield pytest.param(content["facts"], case, id=f"{name}: {case['name']}")


@pytest.mark.parametrize(("facts", "case"), list(small_cases()))
def test_a_case_is_decided_and_defaulted_as_expected(facts, case):
    expect = case["expect"]
    arguments = [write("new.yaml", case["object"]), "--facts", write("facts.yaml", *facts), "-o", "json"]
    if case["operation"] == "UPDATE":
        arguments += ["--old", write("old.yaml", case["oldObject"])]

    checked, mutated = gatehouse("check", *arguments), gatehouse("mutate", *arguments)

    assert checked.code == mutated.code == (0 if expect["allowed"] else 1)
    for pointer, value in expect.get("sets", {}).items():
        assert jsonpointer.resolve_pointer(mutated.json["items"][0], pointer) == value
    for pointer in expect.get("absent", []):
        assert jsonpointer.resolve_pointer(mutated.json["items"][0], pointer, None) is None
    if case["name"] in UNKNOWN_OFFLINE:
        assert checked.findings == []
        return
    if "warns" in expect:
        assert bool(checked.json["summary"]["warnings"]) == expect["warns"]
    said = " ".join(f"{each['field']} {each['message']} {each['remedy']}" for each in checked.json["findings"])
    assert [text for text in expect.get("says", []) if text not in said] == []
    assert [text for text in expect.get("never", []) if text in checked.out + mutated.err] == []


def batches(decisions):
    """Within a run each decision has a namespace of its own, by which its answer is found."""
    runs = []
    for decision in decisions:
        name = decision["namespace"]["name"]
        if all(name in run for run in runs):
            runs.append({})
        next(run for run in runs if name not in run)[name] = decision
    return runs


def test_every_recorded_decision_of_config_connector_is_ours():
    lines = recorded("config-connector-decisions")
    assert len(lines) == 3159
    for decisions in batches(lines):
        namespaces = [manifest("v1", "Namespace", **each["namespace"]) for each in decisions.values()]
        old = [each["oldObject"] for each in decisions.values() if each["operation"] == "UPDATE"]
        arguments = ["--facts", write("facts.yaml", *namespaces), "--old", write("old.yaml", *old), "-o", "json"]
        allowed = {name: each for name, each in decisions.items() if each["allowed"]}

        checked = gatehouse("check", write("all.yaml", *(each["object"] for each in decisions.values())), *arguments)

        denied = {each["object"]["namespace"] for each in checked.json["findings"] if each["severity"] == "error"}
        assert (checked.json["summary"]["unevaluated"], denied) == (0, decisions.keys() - allowed.keys())
        if not allowed:
            continue

        mutated = gatehouse("mutate", write("allowed.yaml", *(each["object"] for each in allowed.values())), *arguments)

        results = [(each["metadata"].get("annotations", {}), each.get("spec", {})) for each in mutated.json["items"]]
        assert results == [defaulted(each) for each in allowed.values()]
