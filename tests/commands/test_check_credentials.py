"""Nothing that may be a credential is quoted, whatever complains of it and whatever shape it was given."""

import json
from typing import get_args

import pytest

from tests.support.cases import SMALL_CASES
from tests.support.commands import gatehouse, in_a_scratch_folder, manifest, write  # noqa: F401
from tests.support.credentials import (
    ESO,
    EXAMPLES,
    MARKER,
    NUMBER,
    URLS,
    leaks,
    paths_in,
    planted,
    refusing_crd,
    with_markers,
)
from tests.support.policies import binding, policy
from tests.support.repositories import kubectl_on_the_path, kustomization  # noqa: F401
from webhook.engine.model import Change, value_at
from webhook.engine.secret_fields import Redactor
from webhook.engine.settings import Settings
from webhook.engine.world import StoredWorld
from webhook.repo.reader import read_objects
from webhook.reports import Format
from webhook.runtime.engines import build_engine
from webhook.syntax.text import quote

ENGINE = build_engine(Settings())
EACH_EXAMPLE = pytest.mark.parametrize(("example", "root"), EXAMPLES, ids=[each["kind"] for each, _ in EXAMPLES])


def said_by_rules(obj, old, facts):
    findings = [*ENGINE.judge(Change.at_rest(obj), facts).findings]
    for change in (Change.of(obj, old), Change.of(old or obj, obj)):
        findings += ENGINE.judge(change, facts).findings
    return [str(each) for each in findings]


def check(objects, *facts, output="text"):
    named = [planted(each, ("metadata", "name"), f"sample-{index}") for index, each in enumerate(objects)]
    files = [json.dumps({"apiVersion": "v1", "kind": "List", "items": each}) for each in (named, facts)]
    result = gatehouse("check", write("app.json", files[0]), "--facts", write("facts.json", files[1]), "-o", output)
    assert "fault in Gatehouse" not in result.out and not result.err
    return result.out


def leaking(lines):
    return [line for line in lines if leaks(line)][:5]


@EACH_EXAMPLE
def test_no_rule_quotes_one_on_a_create_an_update_or_at_rest(example, root):
    facts = StoredWorld.of(ENGINE.sources, [manifest("v1", "Namespace", "shop")], complete=True)
    objects = with_markers(example, root)
    assert objects
    assert leaking(line for obj in objects for line in said_by_rules(obj, example, facts)) == []


@EACH_EXAMPLE
def test_no_schema_quotes_one(example, root):
    said = check(with_markers(example, root), refusing_crd(example))
    assert "[schema]" in said or example["kind"] == "Secret"
    assert leaking(said.splitlines()) == []


@EACH_EXAMPLE
def test_no_policy_quotes_one(example, root):
    leaves = [path for path in paths_in(example) if path[: len(root)] == root and type(value_at(example, path)) is str]
    reads = ["object" + "".join(f"[{json.dumps(step)}]" for step in path) for path in leaves]
    checks = [
        *({"expression": "false", "messageExpression": f"string({read}).lowerAscii().substring(1)"} for read in reads),
        *(f"{{'a': true}}[{read}]" for read in reads),
        {"expression": "false", "messageExpression": f"'%s'.format([object.{root[0]}])"},
    ]
    objects = [planted(example, path, value) for path in leaves for value in (MARKER, NUMBER)]
    said = check(objects, policy("nosy", *checks), binding("nosy"))
    assert 'policy "nosy"' in said
    assert leaking(said.splitlines()) == []


def test_the_operators_own_schemas_quote_none(upstream):
    objects = [obj for example, root in EXAMPLES if ESO in example["apiVersion"] for obj in with_markers(example, root)]
    write("app.json", json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    said = gatehouse("check", "app.json", "--facts", upstream / "external-secrets/crds", "--mode=duplicate-object=off")
    assert "[schema]" in said.out
    assert leaking(said.out.splitlines()) == []


@pytest.mark.parametrize("name", SMALL_CASES)
def test_no_rule_quotes_the_password_in_a_url_in_any_field(name):
    facts, said = StoredWorld.of(ENGINE.sources, SMALL_CASES[name]["facts"], complete=True), []
    for case in SMALL_CASES[name]["cases"]:
        obj = case["object"]
        for path in paths_in(obj):
            if type(value_at(obj, path)) is str and len(path) > 1:
                changes = (Change.of(planted(obj, path, url), case.get("oldObject")) for url in URLS)
                said += (str(each) for change in changes for each in ENGINE.judge(change, facts).findings)
    assert any("(hidden)" in line for line in said)
    assert leaking(said) == []


@pytest.mark.parametrize("output", get_args(Format))
def test_no_format_holds_one(output):
    example, root = EXAMPLES[0]
    said = check(with_markers(example, root)[::7], refusing_crd(example), output=output)
    assert "spec.provider.vault.server" in said and not leaks(said)


def test_messages_keep_the_field_the_cause_and_the_remedy():
    store, token = EXAMPLES[0][0], ("spec", "provider", "vault", "auth", "tokenSecretRef")
    template = {"target": {"template": {"data": {"a": "{{" + MARKER + "}}"}}}}
    said = check(
        [
            planted(store, ("spec", "provider", "vault", "server"), f"admin:{MARKER}@vault"),
            planted(store, token, MARKER),
            planted(store, token, {"name": "a", "key": "b", "namespace": "bank"}),
            manifest(f"{ESO}/v1", "ExternalSecret", "a", "shop", spec=template | {"refreshInterval": "1d"}),
        ]
    )
    assert 'vault.server: this string is not a URL; write it as "https://vault.example:8200"' in said
    assert "tokenSecretRef: must be a map, not this string; write it as a map" in said
    assert 'data.a: there is no function of this name (line 1, column 3 of the template); put "." before it' in said
    assert 'never from "bank"' in said and '"1d"' in said


def test_a_token_in_braces_is_not_shown_as_an_unknown_field():
    store, token = EXAMPLES[0][0], ("spec", "provider", "vault", "auth", "tokenSecretRef")
    said = check([planted(store, token, {MARKER: None, "nmae": "a"})], refusing_crd(store))
    assert "unknown field (hidden)" in said and 'unknown field "nmae"' in said and not leaks(said)


def test_a_policy_keeps_a_message_that_does_not_depend_on_a_credential():
    container = {"name": "web", "image": "nginx", "env": [{"name": "A", "value": MARKER}]}
    pod = manifest("v1", "Pod", "a", "shop", spec={"containers": [container]})
    checks = (
        {
            "expression": "false",
            "message": "fixed words",
            "messageExpression": f"object.spec.containers.map(c, {each})[0]",
        }
        for each in ("'image ' + c.image", "c.env[0].value")
    )
    said = check([pod], policy("nosy", *checks), binding("nosy"))
    assert "image nginx" in said and "fixed words" in said and not leaks(said)


@pytest.mark.parametrize(
    "text",
    [
        "user:nadia@acme.example",
        "serviceAccount:acme.svc.id.goog[shop/web]",
        "principal://iam.googleapis.com/pools/a/subject/nadia@acme.example",
        f"registry.example:5000/web:1.2@sha256:{'0' * 64}",
        f"web:1.2@sha256:{'0' * 64}",
        "https://host.example:8443/@team",
        "resource.key==a",
    ],
)
def test_what_only_looks_like_a_password_is_shown(text):
    assert quote(text) == f'"{text}"'


@pytest.mark.usefixtures("kubectl_on_the_path")
@pytest.mark.parametrize(
    ("generator", "cause"),
    [
        ({"literals": [f"user={MARKER}", MARKER]}, "write each as key=value"),
        ({"envs": ["bad.env"]}, "[bad.env]: a line is not valid"),
        ({"envs": ["absent.env"]}, "no such file"),
    ],
)
def test_a_failed_build_does_not_repeat_a_generators_values(generator, cause):
    write("app/bad.env", b"user=\xff" + MARKER.encode())
    kustomization("app", secretGenerator=[{"name": "login", **generator}])
    said = gatehouse("check", "-k", "app").out
    assert cause in said and not leaks(said)


def test_every_field_that_config_connector_marks_as_sensitive_is_hidden(upstream):
    def sensitive(schema, path):
        members = schema.get("properties", {})
        if "secretKeyRef" in members.get("valueFrom", {}).get("properties", {}):
            yield from (path, (*path, "value"))
            # A string in place of a disk is the disk's name.
            yield from [path[:-1]] if path[-2] not in ("bootDisk", "attachedDisk") else []
        for name, member in members.items():
            yield from sensitive(member.get("items", member), (*path, name))

    shown, seen = [], 0
    for crd in read_objects([str(upstream / "config-connector/crds")]):
        redactor = Redactor.of(ENGINE.secret_fields, crd["spec"]["group"], kind := crd["spec"]["names"]["kind"])
        for version in crd["spec"]["versions"]:
            for path in sensitive(version["schema"]["openAPIV3Schema"], ()):
                seen += 1
                shown += [] if redactor.hides(path, MARKER) else [(kind, path)]
    assert seen > 50 and shown == []


@pytest.mark.usefixtures("kubectl_on_the_path")
def test_a_failed_build_does_not_repeat_a_secret_or_its_patch():
    write("app/login.yaml", manifest("v1", "Secret", "login", stringData={"a": MARKER}))
    write("app/patch.yaml", manifest("v1", "Secret", "login", stringData=f"patched-{NUMBER}"))
    source = {"kind": "Secret", "fieldPath": "stringData.a", "options": {"delimiter": ":", "index": 5}}
    replacement = {"source": source, "targets": [{"select": {"kind": "Secret"}, "fieldPaths": ["stringData.a"]}]}
    for change, cause in (
        ({"replacements": [replacement]}, "out of bounds"),
        ({"patches": [{"path": "patch.yaml"}]}, "wrong node kind"),
    ):
        kustomization("app", "login.yaml", **change)
        said = gatehouse("check", "-k", "app").out
        assert cause in said and not leaks(said)


@pytest.mark.usefixtures("kubectl_on_the_path")
@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (
            {"patchesStrategicMerge": [f"# It's new.\nstringData:\n  a: {MARKER}\n"]},
            "give it a kind and a metadata.name",
        ),
        ({"patchesStrategicMerge": ["absent.yaml"]}, "absent.yaml: no such file"),
        ({"patches": [{"patch": f"stringData:\n  a: a`{MARKER}\n"}]}, "unable to parse"),
        ({"patches": [{"patch": f"a: {MARKER}", "path": "login.yaml"}]}, "can't be set at the same time"),
        ({"secretGenerator": [{"name": "login", "literals": [f"a={MARKER}"]}]}, 'Secret "login": exists'),
        ({"secretGenerator": [{"name": "new", "behavior": "merge"}]}, 'Secret "new": does not exist'),
    ],
)
def test_a_failed_build_gives_its_cause_without_what_is_written_in_the_kustomization(fields, cause):
    write("app/login.yaml", manifest("v1", "Secret", "login"))
    kustomization("app", "login.yaml", **fields)
    said = gatehouse("check", "-k", "app").out
    assert cause in said and not leaks(said)
