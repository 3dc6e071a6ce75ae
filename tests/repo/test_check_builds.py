"""`-k`: kustomizations, built by the real kustomize."""

import socket
from pathlib import Path

import pytest

from tests.support.commands import (
    PROJECT,
    gatehouse,
    in_a_scratch_folder,  # noqa: F401
    manifest,
    namespace,
    token,
    topic,
    write,
)
from tests.support.repositories import (
    check,
    crd,
    external_secret,
    kubectl_on_the_path,  # noqa: F401
    kustomization,
    messages,
    widget,
)
from tests.support.tools import require_binary

pytestmark = pytest.mark.usefixtures("kubectl_on_the_path")

SLOW = "- op: replace\n  path: /spec/refreshInterval\n  value: 1d\n"


def base_with_overlays(obj):
    write("base/a.yaml", obj)
    kustomization("base", "a.yaml")
    for name in ("dev", "prod"):
        kustomization(name, "../base", namespace=name, namePrefix=f"{name}-")


def projects(*arguments):
    resources = gatehouse("explain", "-o", "json", *arguments).json["resources"]
    return [(each["kustomization"], each["parent"] and each["parent"]["id"]) for each in resources]


@pytest.mark.parametrize("program", ["kustomize", "kubectl"])
def test_a_fault_in_a_base_is_one_line_at_its_source(program, monkeypatch):
    monkeypatch.setenv("PATH", str(require_binary(program).parent))
    base_with_overlays(external_secret(interval="1d"))
    before = {file: file.read_bytes() for file in Path().rglob("*.yaml")}

    result = check("-k", ".")

    assert (result.code, result.findings) == (1, [("error", "eso.durations", "base/a.yaml", 6)])
    assert (result.json["summary"]["builds"], result.json["summary"]["objects"]) == (2, 2)
    assert {file: file.read_bytes() for file in Path().rglob("*.yaml")} == before


def test_without_either_program_it_says_where_to_get_one(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    base_with_overlays(external_secret())
    code, out, err = gatehouse("check", "-k", ".")
    assert (code, out) == (2, "") and "needs kustomize or kubectl" in err and "install" in err


@pytest.mark.parametrize(
    ("patch", "place"),
    [
        ({"path": "slow.yaml", "target": {"kind": "ExternalSecret"}}, ("prod/slow.yaml", 3)),
        ({"path": "merge.yaml"}, ("prod/merge.yaml", 6)),
    ],
)
def test_a_patched_value_is_reported_at_the_patch(patch, place):
    base_with_overlays(external_secret())
    write("prod/slow.yaml", SLOW)
    write("prod/merge.yaml", external_secret() | {"spec": {"refreshInterval": "1d"}})
    kustomization("prod", "../base", patches=[patch])
    assert check("-k", ".").findings == [("error", "eso.durations", *place)]


def test_a_patch_written_in_place_is_reported_at_its_line():
    base_with_overlays(external_secret())
    indented = "".join(f"    {line}\n" for line in SLOW.splitlines())
    write("prod/kustomization.yaml", f"resources: [../base]\npatches:\n- target: {{name: app}}\n  patch: |\n{indented}")
    assert check("-k", "prod").findings == [("error", "eso.durations", "prod/kustomization.yaml", 7)]


def test_mutate_prints_the_build_and_nothing_of_ours():
    base_with_overlays(topic(namespace=None))
    result = gatehouse("mutate", "-k", "prod", "--facts", write("ns.yaml", namespace("prod")), "-o", "json")
    (metadata,) = (each["metadata"] for each in result.json["items"])
    assert (metadata["name"], metadata["annotations"][PROJECT]) == ("prod-orders", "shop-prod-1")
    assert all(key.startswith("cnrm.") for key in metadata["annotations"])


def test_a_namespace_is_borrowed_only_where_one_build_defines_it():
    for folder, obj in (("app", topic()), ("east", namespace())):
        kustomization(folder, Path(write(f"{folder}/a.yaml", obj)).name)
    assert projects("-k", ".") == [("app", "shop-prod-1")]

    write("west/a.yaml", namespace(annotations={PROJECT: "shop-west-1"}), topic())
    kustomization("west", "a.yaml")
    assert projects("-k", ".") == [("app", None), ("west", "shop-west-1")]
    assert check("-k", ".").code == 2


def test_a_crd_of_one_build_judges_the_objects_of_another():
    for folder, obj in (("app", widget(size="big")), ("crds", crd(properties={"size": {"type": "integer"}}))):
        kustomization(folder, Path(write(f"{folder}/a.yaml", obj)).name)
    assert check("-k", ".").findings == [("error", "schema", "app/a.yaml", 7)]


def test_a_broken_build_is_named_once_and_stops_no_other():
    base_with_overlays(external_secret())
    kustomization("base", "a.yaml", "absent.yaml")
    write("syntax/a.yaml", "apiVersion: v1\nkind: ConfigMap\n metadata: {}\n")
    kustomization("syntax", "a.yaml")
    write("patch/a.yaml", external_secret())
    kustomization("patch", "a.yaml", patches=[{"patch": "- op: add\n  nonsense\n", "target": {"name": "app"}}])
    write("sound/a.yaml", external_secret(interval="1d"))
    kustomization("sound", "a.yaml")

    result = check("-k", ".")

    assert result.findings == [
        ("unevaluated", "unreadable-input", "base/kustomization.yaml", 3),
        ("unevaluated", "unreadable-input", "patch/kustomization.yaml", 1),
        ("error", "eso.durations", "sound/a.yaml", 6),
        ("unevaluated", "unreadable-input", "syntax/a.yaml", 3),
    ]
    assert '"absent.yaml" does not exist' in messages(result)[0]
    assert messages(result)[1].endswith("unable to parse SM or JSON patch")


def test_kustomizations_that_include_each_other_are_reported():
    kustomization("a", "../b")
    kustomization("b", "../a")
    result = check("-k", ".")
    assert result.code == 2 and "cycle detected" in messages(result)[0] and "gatehouse-" not in result.out


def test_an_error_of_kustomize_shows_no_secret_name():
    for name in "ab":
        write(f"app/{name}.yaml", token("839201748392abc", roles=["Node"]))
    kustomization("app", "a.yaml", "b.yaml")
    result = check("-k", ".")
    assert "already registered" in result.out and "839201748392" not in result.out


@pytest.mark.parametrize("url", ["http://{}/a.yaml", "http://{}/org/repo.git//base?ref=main"])
def test_a_remote_base_is_not_fetched_and_the_rest_is_checked(url):
    with socket.create_server(("127.0.0.1", 0)) as server:
        base_with_overlays(external_secret(interval="1d"))
        kustomization("base", "a.yaml", url.format(f"127.0.0.1:{server.getsockname()[1]}"))
        refused, counted = check("-k", "."), check("-k", ".", "--local-only")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    denial = ("error", "eso.durations", "base/a.yaml", 6)
    assert refused.findings == [denial, ("unevaluated", "unreadable-input", "base/kustomization.yaml", 3)]
    assert (counted.findings, counted.json["skipped"][0]["reason"]) == ([denial], "remote base")


def test_a_plugin_runs_only_when_it_is_allowed(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(require_binary("kustomize").parent))
    script = f'#!/bin/sh\n: > {tmp_path}/ran\nwhile IFS= read -r line; do printf "%s\\n" "$line"; done\n'
    Path(write("app/plugin.sh", script)).chmod(0o755)
    function = {"config.kubernetes.io/function": "exec: {path: ./plugin.sh}"}
    write("app/plugin.yaml", manifest("example.com/v1", "Plugin", "a", None, function))
    write("app/a.yaml", external_secret())
    kustomization("app", "a.yaml", transformers=["plugin.yaml"])

    assert "this plugin was not run" in messages(check("-k", "."))[0] and not Path("ran").exists()
    assert check("-k", ".", "--kustomize-allow", "plugins").findings == [] and Path("ran").exists()


def test_a_chart_is_counted_and_the_patches_of_its_objects_fail_nothing():
    write("app/a.yaml", external_secret())
    write("app/patch.yaml", manifest("apps/v1", "Deployment", "web", spec={"replicas": 2}))
    kustomization("app", "a.yaml", helmCharts=[{"name": "web"}], patches=[{"path": "patch.yaml"}])
    result = check("-k", ".")
    assert (result.code, [each["reason"] for each in result.json["skipped"]]) == (0, ["Helm chart"])


@pytest.mark.parametrize("marker", ["repo/.git/HEAD", "repo/README"], ids=["git", "plain"])
def test_a_build_reads_no_file_outside_the_repository(marker, monkeypatch):
    write(marker, "")
    write("private.txt", "hidden")
    kustomization("repo/app", configMapGenerator=[{"name": "a", "files": ["../../private.txt"]}])
    monkeypatch.chdir("repo")
    code, out, err = gatehouse("mutate", "-k", ".")
    assert (code, out) == (2, "") and "outside the repository" in err


def test_a_flux_kustomization_gives_its_folder_a_namespace_and_values():
    spec = {"path": "./apps/web", "targetNamespace": "shop", "postBuild": {"substitute": {"EVERY": "1d"}}}
    write("clusters/web.yaml", manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "web", "flux", spec=spec))
    write("apps/web/a.yaml", external_secret(interval="${EVERY}"))
    write("apps/web/b.yaml", topic(namespace=None))
    facts = write(".facts.yaml", namespace())
    assert check("-k", ".", "--facts", facts).findings == [("error", "eso.durations", "apps/web/a.yaml", 6)]
    assert projects("-k", ".", "--facts", facts) == [("clusters/web.yaml#web", "shop-prod-1")]


def test_files_in_no_build_are_counted_or_checked_if_named_too():
    base_with_overlays(external_secret())
    write("loose.yaml", external_secret(interval="1d"))
    assert check("-k", ".").json["skipped"] == [{"file": "loose.yaml", "reason": "in no build"}]
    assert check("-k", ".", ".").findings == [("error", "eso.durations", "loose.yaml", 6)]


def test_an_old_tree_is_built_too_and_each_overlay_is_compared_with_its_own():
    for tree in ("old", "new"):
        for name in ("dev", "prod"):
            kept = [] if (tree, name) == ("new", "prod") else [topic()]
            write(f"{tree}/{name}/a.yaml", namespace(annotations={PROJECT: f"shop-{name}-1"}), *kept)
            kustomization(f"{tree}/{name}", "a.yaml")
    assert check("-k", "new", "--old", "old").findings == [("warning", "cloud-deletion", "old/prod/a.yaml", 8)]


def test_without_a_build_what_a_patch_may_change_is_not_stated():
    base_with_overlays(external_secret(interval="1d"))
    write("prod/fix.yaml", external_secret() | {"spec": {"refreshInterval": "24h"}})
    kustomization("prod", "../base", patches=[{"path": "fix.yaml"}])
    result = check(".")
    assert result.findings == [("unevaluated", "eso.durations", "base/a.yaml", 6)]
    assert "prod/fix.yaml:6 may change that" in messages(result)[0] and "pass -k" in result.out
    assert check("-k", "prod").findings == []


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["-k", "a.yaml"], "is no folder"),
        (["-k", "."], "no kustomization to build"),
        (["-k", ".", "--kustomize-allow", "all"], '"all" is not'),
        (["a.yaml", "--local-only"], "pass -k"),
    ],
)
def test_wrong_arguments_are_refused(arguments, says):
    write("a.yaml", namespace())
    code, out, err = gatehouse("check", *arguments)
    assert (code, out) == (2, "") and says in err
