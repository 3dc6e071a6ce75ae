"""How `gatehouse check` reports what a CRD refuses. tests/cluster holds the verdicts to a real API server's."""

import copy
import subprocess
import sys

import pytest

from tests.support.breakage import WIDGET, WIDGET_CRD, schema_of
from tests.support.commands import gatehouse, in_a_scratch_folder, manifest, namespace, topic, write  # noqa: F401
from webhook.packs.kubernetes.apiserver.definitions import Definition


def widget(**spec):
    return WIDGET | {"spec": WIDGET["spec"] | spec}


def crd_with(**properties):
    crd = copy.deepcopy(WIDGET_CRD)
    schema_of(crd, WIDGET)["properties"]["spec"]["properties"] |= properties
    return crd


def check(obj, *arguments, crd=WIDGET_CRD):
    return gatehouse("check", write("app.yaml", obj), "--facts", write("crd.yaml", crd), *arguments)


def test_a_valid_object_is_counted_as_judged():
    result = check(WIDGET)
    assert result.code == 0
    assert "1 by a schema" in result.out


@pytest.mark.parametrize(
    ("obj", "sentence"),
    [
        (widget(wieght=1), 'spec.wieght: unknown field "wieght"; did you mean "weight"?'),
        (WIDGET | {"weight": 1}, 'weight: unknown field "weight"; move it into spec'),
        (widget(owner=1234), "spec.owner: must be a string, not 1234; quote it"),
        (widget(enabled={"a": 1}), "spec.enabled: must be true or false, not a map"),
        (widget(size=None), 'spec.size: "size" is required; add it'),
        (widget(size="huge"), 'spec.size: "huge" is not allowed; use "small" or "large"'),
        (widget(region="EU"), 'spec.region: "EU" does not match the pattern'),
        (widget(expires="soon"), '"soon" does not have the format "date-time"; write it like "2030-01-31T12:00:00Z"'),
        (widget(step=0), "spec.step: 0 is too small; use more than 0"),
        (widget(tags=["a", "a"]), 'spec.tags[1]: "a" is already item 0'),
        (widget(ports=[{"port": 1}, {"port": 1}]), 'item 0 has the same "port" (1) and "protocol" ("TCP")'),
        (widget(replicas=6), "spec.replicas: at most 5 replicas are allowed"),
        (widget(timeout="2h"), "spec: the timeout must fit the interval"),
        (widget(labels={"team": "a", "+07": 1}), 'spec.labels["+07"]: must be a string'),
        (widget(labels={"team": "a", "": 1}), 'spec.labels[""]: must be a string'),
        (widget(labels={"a": "b"}), 'fails on this value: there is no "team"'),
        (
            widget(networkRef={"name": "a", "external": "b"}),
            'has "name" and "external"; it must have "name" without "external", or have "external" without "name" or',
        ),
        (WIDGET | {"apiVersion": "example.com/v1alpha1"}, 'serves no version "v1alpha1"; use "example.com/v1beta1" or'),
    ],
)
def test_one_fault_is_one_sentence(obj, sentence):
    result = check(obj)
    assert result.code == 1
    assert sentence in result.out
    assert result.out.count("[schema]") == 1


def test_a_choice_between_values_reads_as_a_sentence():
    branches = [
        {"properties": {"type": {"enum": ["IP"]}, "host": {"format": "ipv4"}}},
        {"properties": {"type": {"not": {"enum": ["IP"]}}}},
    ]
    fields = {"type": {"type": "string"}, "host": {"type": "string"}}
    crd = crd_with(peer={"type": "object", "properties": fields, "oneOf": branches})
    assert (
        'has "host" ("db") and "type" ("IP"); it must have a "type" that is "IP" and have a "host" that has the format'
        ' "ipv4", or have a "type" that is not "IP"'
    ) in check(widget(peer={"host": "db", "type": "IP"}), crd=crd).out


def test_a_finding_points_at_its_line_and_the_crd_may_be_among_the_inputs():
    write("repo/crd.yaml", WIDGET_CRD)
    text = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec:\n  region: a-b1\n  size: huge\n"
    write("repo/widget.yaml", text)
    assert gatehouse("check", "repo", "-o", "json").findings == [("error", "schema", "repo/widget.yaml", 6)]


def test_a_credential_is_never_quoted():
    result = check(widget(password="Hunter2"))
    assert "spec.password: this string does not match" in result.out
    assert "Hunter2" not in result.out


def test_a_deprecated_version_is_a_warning():
    result = check(WIDGET | {"apiVersion": "example.com/v1beta1"})
    assert result.code == 0
    assert 'version "v1beta1" of this kind is deprecated; move to "v1"' in result.out


def test_transition_rules_need_the_old_tree():
    moved = widget(region="us-east1")
    assert check(moved).code == 0
    result = check(moved, "--old", write("old.yaml", WIDGET))
    assert result.code == 1
    assert "the region is immutable; keep the old value" in result.out


def test_an_update_may_keep_a_fault():
    assert check(widget(size="huge", weight=1), "--old", write("old.yaml", widget(size="huge"))).code == 0


def test_a_placeholder_is_unknown_until_it_has_a_value():
    obj = widget(size="${SIZE}", replicas="${REPLICAS}")
    assert check(obj).code == 0
    assert '"huge" is not allowed' in check(obj, "--var", "SIZE=huge").out


@pytest.mark.parametrize(("mode", "said"), [("warn", "warning: Widget"), ("off", "0 warnings")])
def test_modes(mode, said):
    result = check(widget(size="huge"), "--mode", f"schema={mode}")
    assert result.code == 0
    assert said in result.out


def test_our_defaults_come_first():
    spec = {"type": "object", "required": ["projectRef"], "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1beta1", "served": True, "schema": {"openAPIV3Schema": {"properties": {"spec": spec}}}}
    group, names = "bigquery.cnrm.cloud.google.com", {"kind": "BigQueryDataset", "plural": "bigquerydatasets"}
    crd = WIDGET_CRD | {"spec": {"group": group, "names": names, "scope": "Namespaced", "versions": [version]}}
    dataset = manifest(f"{group}/v1beta1", "BigQueryDataset", "orders", "shop", spec={})
    result = check(dataset, "--facts", write("namespace.yaml", namespace()), crd=crd)
    assert (result.code, "1 by a schema" in result.out) == (0, True)


@pytest.mark.parametrize(
    ("note", "reason"),
    [
        ({"type": "string", "pattern": "(?=a)"}, "cannot be used"),
        ({"type": "string", "maxLength": "long"}, "cannot be used"),
        ({"type": "string", "x-kubernetes-validations": [{"rule": "self.isNew()"}]}, 'does not have "isNew"'),
        ({"type": "string", "x-kubernetes-validations": [{"rule": "self =="}]}, "was not evaluated"),
    ],
)
def test_a_schema_that_cannot_be_evaluated_does_not_pass(note, reason):
    result = check(widget(note="a"), crd=crd_with(note=note))
    assert result.code == 2
    assert reason in result.out


def test_a_crash_is_reported_for_the_object_without_its_text(monkeypatch):
    def crash(*_):
        raise KeyError("Hunter2")

    monkeypatch.setattr(Definition, "judge", crash)
    result = check(WIDGET)
    assert result.code == 2
    assert "Widget default/gear: [schema] the rule failed with KeyError" in result.out
    assert "Hunter2" not in result.out + result.err


def test_the_libraries_are_loaded_only_by_an_object_that_needs_them():
    """`serve` imports the same modules, and judges no object by a schema."""
    pytest.importorskip("cel_expr_python")
    script = """if True:
        import atexit, sys
        import webhook.cli.daemons, webhook.runtime.serve
        from webhook.cli.main import main
        atexit.register(lambda: print(sorted({"jsonschema_rs", "cel_expr_python"} & set(sys.modules))))
        main()"""
    facts = write("facts.yaml", WIDGET_CRD, namespace())
    for obj, loaded in ((topic(), "[]"), (WIDGET, "['cel_expr_python', 'jsonschema_rs']")):
        command = [sys.executable, "-c", script, "check", write("app.yaml", obj), "--facts", facts]
        assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1] == loaded
