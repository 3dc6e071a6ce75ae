"""What `gatehouse check` decides."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.commands import (
    DELETION,
    FOLDER,
    POLICY,
    PROJECT,
    gatehouse,
    in_a_scratch_folder,  # noqa: F401
    manifest,
    namespace,
    token,
    topic,
    write,
)
from webhook.packs.config_connector.rules import placement
from webhook.reports.writer import as_yaml

MISSPELT = {"cnrm.cloud.google.com/deletion-polcy": "abandon"}


def check(*arguments, **options):
    return gatehouse("check", "-o", "json", *arguments, **options)


def test_clean_files_pass_in_any_order():
    write("a.yaml", topic())
    write("z.yaml", namespace())
    write("values.yaml", "replicas: 2\n")
    write("settings.yaml", manifest("v1", "ConfigMap", "settings", "shop"))
    summary = (
        "3 objects in 3 files: 0 errors, 0 warnings. 2 judged by a rule or a schema (0 by a schema). "
        "1 file skipped (no manifest: 1).\n"
    )
    assert gatehouse("check", ".") == (0, summary, "")


def test_a_finding_shows_the_place_the_object_the_rule_and_the_remedy():
    write("a.yaml", namespace(), topic(annotations={POLICY: "always"}))
    assert gatehouse("check", "a.yaml") == (
        1,
        f'a.yaml:14: error: PubSubTopic shop/orders: [kcc.conflict-policy] metadata.annotations["{POLICY}"]: '
        '"always" is no conflict policy; use "none" or "resource"\n'
        "\n2 objects in 1 file: 1 error, 0 warnings. 2 judged by a rule or a schema (0 by a schema).\n",
        "",
    )


def test_warnings_fail_only_when_strict_and_modes_apply():
    write("a.yaml", namespace(), topic(annotations={POLICY: "always"}))
    assert check("a.yaml", "--mode", "kcc.conflict-policy=warn").code == 0
    assert check("a.yaml", "--mode", "kcc.conflict-policy=warn", "--strict").code == 1
    assert check("a.yaml", "--config", write("c.yaml", "mode: {kcc.*: off}"), "--strict").code == 0


@pytest.mark.parametrize(
    "arguments", [["-f", "a.yaml", "-f", "-"], ["-Rf", "a.yaml,-"], ["-", "--filename=a.yaml"], ["-", "a.yaml"]]
)
def test_inputs_are_named_as_for_kubectl(arguments):
    write("a.yaml", namespace())
    result = check(*arguments, stdin=as_yaml([topic(annotations=MISSPELT)]))
    assert result.findings == [("warning", "kcc.annotation-hint", "<stdin>", 7)]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([], "name a file or a folder"),
        (["-", "--facts", "-"], "standard input can serve only one"),
        (["-", "-n", "Shop"], '--namespace: "Shop" is not valid'),
        (["-f", "https://localhost/a.yaml"], "URLs are not fetched"),
        (["-", "-o", "xml"], "'xml' is not one of"),
    ],
)
def test_wrong_arguments_are_refused(arguments, says):
    code, out, err = gatehouse("check", *arguments)
    assert (code, out) == (2, "") and says in err


@pytest.mark.parametrize("text", ["", "---\n# nothing\n", "apiVersion: v1\nkind: List\nitems: []\n"])
def test_input_with_no_object_is_not_clean(text):
    result = check("-", "--facts", write("facts.yaml", namespace()), stdin=text)
    assert (result.code, result.findings) == (2, [("unevaluated", "no-objects", None, None)])


def test_unreadable_files_beat_violations_and_the_others_are_still_checked():
    write("a.yaml", "a: 1\n b: 2\n")
    write("b.yaml", namespace(), topic(annotations={DELETION: "keep"}))
    result = check("a.yaml", "b.yaml", "c.yaml", "--facts", ".")
    assert result.code == 2
    assert result.findings == [
        ("unevaluated", "unreadable-input", "a.yaml", 2),
        ("error", "kcc.annotation-value", "b.yaml", 14),
        ("unevaluated", "unreadable-input", "c.yaml", None),
    ]


@pytest.mark.parametrize("mode", ["enforce", "warn"])
def test_a_missing_namespace_is_never_guessed(mode):
    code, out, _ = gatehouse("check", write("a.yaml", topic()), "--mode", f"kcc.*={mode}")
    assert code == 2
    assert out.startswith("a.yaml:5: could not evaluate: PubSubTopic shop/orders: [missing-namespace] ")
    assert 'namespace "shop" is not in the files; add its Namespace to them, or pass --facts' in out


def test_an_object_with_no_namespace_is_not_put_in_default():
    write("a.yaml", namespace("default"), topic(namespace=None))
    code, out, _ = gatehouse("check", "a.yaml")
    assert code == 2 and "pass -n NAME" in out
    assert check("a.yaml", "-n", "default").code == 0


def test_a_crashing_rule_is_no_verdict(monkeypatch):
    monkeypatch.setattr(placement, "containers_in", None)
    result = check(write("a.yaml", namespace(), topic()), "--mode", "kcc.*=warn")
    assert result.code == 2 and "the rule failed with TypeError" in result.out


def test_facts_are_read_but_not_checked_and_inputs_beat_them():
    write("facts.yaml", namespace(annotations={POLICY: "always"}), topic("bad", annotations={DELETION: "keep"}))
    assert check(write("a.yaml", topic()), "--facts", "facts.yaml").findings[0][:3] == (
        "error",
        "kcc.conflict-policy",
        "a.yaml",
    )
    assert check(write("a.yaml", topic(), namespace()), "--facts", "facts.yaml").findings == []


def external_secret():
    data = [{"secretKey": "password", "remoteRef": {"key": "app"}}]
    spec = {"secretStoreRef": {"name": "vault"}, "data": data}
    return manifest("external-secrets.io/v1", "ExternalSecret", "app", spec=spec)


def store(**fields):
    return manifest("external-secrets.io/v1", "SecretStore", "vault", spec={"provider": {"fake": {}}}, **fields)


def test_objects_and_statuses_that_the_files_do_not_hold_are_unknown():
    connector = manifest("tailscale.com/v1alpha1", "Connector", "a", spec={"exitNode": True, "proxyClass": "edge"})
    proxy_class = manifest("tailscale.com/v1alpha1", "ProxyClass", "edge", spec={})
    write("a.yaml", namespace(), connector, external_secret())
    assert check("a.yaml", "-n", "shop").findings == []
    assert check("a.yaml", write("b.yaml", proxy_class, store()), "-n", "shop").findings == []


def test_the_namespace_flag_also_places_the_facts():
    write("facts.yaml", namespace(), store(status={"conditions": [{"type": "Ready", "status": "False"}]}))
    (finding,) = check(write("a.yaml", external_secret()), "--facts", "facts.yaml", "-n", "shop").json["findings"]
    assert finding["severity"] == "warning" and "vault" in finding["message"]


@pytest.mark.parametrize("obj", [topic(), namespace(), manifest("v1", "ConfigMap", "a")], ids=lambda obj: obj["kind"])
def test_an_unquoted_number_is_reported_on_any_kind(obj):
    result = check(write("a.yaml", obj | {"metadata": {"name": "a", "annotations": {FOLDER: 123456789012}}}))
    assert (result.code, result.findings) == (1, [("error", "malformed-object", "a.yaml", 6)])
    assert result.json["findings"][0]["remedy"] == "quote it"


@pytest.mark.parametrize(
    ("broken", "name", "line"), [(namespace(annotations={FOLDER: 123}), "shop", 6), (namespace(2024), "2024", 4)]
)
def test_a_malformed_namespace_is_a_violation_and_nothing_is_derived_from_it(broken, name, line):
    write("a.yaml", topic(namespace=name))
    write("z.yaml", broken)
    result = check(".", "--facts", write(".facts/good.yaml", namespace(name)))
    assert result.code == 1
    assert result.findings == [
        ("error", "malformed-object", "z.yaml", line),
        ("unevaluated", "missing-namespace", "a.yaml", 5),
    ]
    assert [each["remedy"] for each in result.json["findings"]] == ["quote it", f"fix z.yaml:{line} first"]
    assert check(".", write(".other/b.yaml", topic(namespace="absent"))).code == 2


def test_a_malformed_namespace_among_the_facts_stops_the_evaluation():
    result = check(write("a.yaml", topic()), "--facts", write("z.yaml", namespace(annotations={FOLDER: 123})))
    assert result.code == 2
    assert result.findings[0] == ("unevaluated", "malformed-object", "z.yaml", 6)


@pytest.mark.parametrize("flag", ["-f", "--facts"])
def test_nothing_is_derived_from_a_namespace_with_two_definitions(flag):
    write("ns.yaml", namespace(), namespace(annotations={PROJECT: "other-prod-1"}))
    result = check(write("a.yaml", topic()), flag, "ns.yaml")
    assert result.code == 2
    assert result.findings == [("unevaluated", "duplicate-object", "ns.yaml", 1)]
    assert "ns.yaml:8" in result.json["findings"][0]["message"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (topic(spec={"a": 1}), topic(spec={"a": True})),
        (topic(), topic(namespace=None, spec={})),
        (topic(), topic() | {"apiVersion": "pubsub.cnrm.cloud.google.com/v1"}),
    ],
)
def test_two_different_documents_for_one_object_are_an_error_that_names_both(first, second):
    result = check(write("a.yaml", first), write("b.yaml", second), write("c.yaml", namespace()), "-n", "shop")
    assert result.code == 2
    assert [(each["file"], each["message"]) for each in result.json["findings"]] == [
        ("a.yaml", "b.yaml:1 defines the same object differently"),
    ]


def test_a_duplicate_that_no_rule_judges_or_reads_is_no_finding():
    write("a.yaml", manifest("v1", "ConfigMap", "a", "shop"), namespace("idle"), namespace())
    write("b.yaml", manifest("v1", "ConfigMap", "a", "shop", data={}), namespace("idle", {PROJECT: "other-prod-1"}))
    write("c.yaml", namespace(annotations={PROJECT: "shop-prod-1", "argocd.argoproj.io/sync-wave": "1"}), topic())
    assert check(".").findings == []


def test_identical_documents_count_once_and_generated_names_never_collide():
    generated = topic() | {"metadata": {"generateName": "job-", "namespace": "shop"}}
    write("a.yaml", namespace(), topic(), generated, generated)
    write("b.json", json.dumps(topic(namespace=None), sort_keys=True))
    result = check("a.yaml", "a.yaml", "b.json", "-n", "shop")
    assert (result.code, result.json["summary"]["objects"], result.json["summary"]["files"]) == (0, 4, 2)


SECRET = "839201748392"
STATIC = token(SECRET, roles=[])
DELEGATED = token(SECRET, roles=[], join_method="iam")


@pytest.mark.parametrize("output", ["text", "json", "junit", "sarif", "github", "explain", "mutate"])
def test_the_name_of_a_static_token_is_in_no_report(output):
    write("new/twice.yaml", STATIC, DELEGATED)
    write("new/unquoted.yaml", token(int(f"1{SECRET}"), roles=["Node"]))
    write("new/was-static.yaml", token(f"2{SECRET}", roles=[], join_method="iam"))
    write("new/no-space.yaml", STATIC | {"metadata": f"name:{SECRET}"})
    write("new/public.yaml", token("public-name", roles=[], join_method="iam"))
    for index, name in enumerate([f"{SECRET}: [", f"*{SECRET}", f"!!bool {SECRET}", f'"{SECRET}']):
        write(f"new/broken-{index}.yaml", as_yaml([STATIC]).replace(f'"{SECRET}"', name))
    write("old.yaml", token(f"2{SECRET}", roles=["Node"]))
    command = [output] if output in ("explain", "mutate") else ["check", "-o", output]

    code, out, err = gatehouse(*command, "new", "--old", "old.yaml")

    assert code == 2 and SECRET not in out + err
    assert all(text in out + err for text in ("(secret name)", "public-name", "quote it", "broken-3.yaml"))


def test_no_server_client_or_terminal_code_is_loaded():
    write("a.yaml", namespace(), topic())
    command = [sys.executable, "-X", "importtime", "-m", "webhook", "check", "a.yaml"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "webhook.repo.reader" in modules
    heavy = {"aiohttp", "asyncio", "cryptography", "fastapi", "kubernetes", "pydantic", "rich", "structlog", "uvicorn"}
    assert not modules & (
        heavy | {"webhook.kube", "webhook.server", "webhook.controller.reconciler", "webhook.reports.plan"}
    )


def test_the_version_and_shell_completion(monkeypatch):
    assert gatehouse("--version").out.startswith("gatehouse 0.")
    for name, value in (("_GATEHOUSE_COMPLETE", "bash_complete"), ("COMP_WORDS", "gatehouse check -o s")):
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("COMP_CWORD", "3")
    assert gatehouse().out.split() == ["plain,sarif"]


@pytest.mark.parametrize(("shell", "start_up"), [("bash", ".bashrc"), ("zsh", ".zshrc")])
def test_completion_is_installed_once_and_keeps_the_start_up_file(monkeypatch, tmp_path, shell, start_up):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", f"/bin/{shell}")
    monkeypatch.setattr("shellingham.detect_shell", lambda: ("sh", "/bin/sh"))
    write(start_up, "alias k=kubectl")
    assert [gatehouse("--install-completion").code for _ in range(2)] == [0, 0]
    own, loading = (tmp_path / start_up).read_text().splitlines()
    [script] = tmp_path.glob(".*/*gatehouse*")
    assert (own, script.parent.name in loading) == ("alias k=kubectl", True)
    assert script.read_text().strip() == gatehouse("--show-completion", shell).out.strip()


def test_an_interrupt_exits_as_in_a_shell_and_is_no_internal_error(monkeypatch):
    monkeypatch.setattr("webhook.cli.inputs.build_engine", lambda _: signal.default_int_handler(signal.SIGINT, None))
    result = gatehouse("check", "-")
    assert (result.code, result.err.strip()) == (130, "")


@pytest.mark.parametrize("login", [{}, {"SHELL": "/bin/zsh"}])
def test_completion_is_for_the_shell_that_asks(monkeypatch, login):
    monkeypatch.delenv("SHELL", raising=False)
    command = ["bash", "-c", '"$0" -m webhook --show-completion; exit', sys.executable]
    result = subprocess.run(command, env=os.environ | login, capture_output=True, text=True, check=True)
    assert "bash_complete" in result.stdout


def test_a_shell_without_completion_is_named():
    result = gatehouse("--install-completion", "csh")
    assert (result.code, 'the shell "csh"' in result.err) == (2, True)
