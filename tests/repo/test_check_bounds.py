"""A build stays inside its repository, whoever wrote its files, with Landlock and without."""

import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from tests.support.commands import gatehouse, in_a_scratch_folder, manifest, write  # noqa: F401
from tests.support.outside import SECRET, pretend_landlock, require_landlock, web  # noqa: F401
from tests.support.repositories import check, external_secret, kustomization, messages
from tests.support.tools import require_binary
from webhook.repo import externals
from webhook.repo.mirror import Mirror

# ruff: noqa: F811 - `web` is a fixture


def config_map(name="a", value="inside"):
    return manifest("v1", "ConfigMap", name, data={"k": value})


def flux_kustomization(path):
    return manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "app", "flux", spec={"path": path})


def generator(**fields):
    return {"configMapGenerator": [{"name": "b", **fields}]}


def built_in(kind="ConfigMapGenerator", **fields):
    return manifest("builtin", kind, "b", **fields)


@pytest.fixture(autouse=True)
def repository(in_a_scratch_folder, tmp_path, monkeypatch):
    folders = [str(require_binary(name).parent) for name in ("kustomize", "helm")]
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))
    write("outside/secret.txt", f"k={SECRET}")
    write("outside/object.yaml", config_map(value=SECRET))
    kustomization("outside/base", "object.yaml")
    write("outside/base/object.yaml", config_map(value=SECRET))
    write("outside/plugin.yaml", built_in(literals=[f"k={SECRET}"]))
    write("outside/own.yaml", generator(literals=[f"k={SECRET}"]))
    for checkout in ("repo", "repo/.base"):
        write(f"{checkout}/.git/config", f"k={SECRET}")
    monkeypatch.chdir("repo")
    write("app/a.yaml", config_map())
    write("app/ok.txt", "inside")


@pytest.fixture(params=["landlock", "no network rules", "no landlock"])
def any_system(request, monkeypatch):
    if request.param != "no landlock":
        require_landlock()
    if request.param != "landlock":
        pretend_landlock(monkeypatch, 0 if request.param == "no landlock" else 3)


def built(*arguments):
    result = gatehouse("mutate", "-k", ".", "-o", "json", *arguments)
    assert result.code == 0, result.err
    return [each.get("data") for each in result.json["items"] if each["kind"] == "ConfigMap"]


def ways_to_name(target):
    """Kustomizations that make kustomize read `target`."""
    generate = built_in(files=[f"k={target}"])
    return [
        generator(files=[f"k={target}"]),
        generator(files=[f"k={target}"], Files=["ok.txt"]),
        generator(Files=["ok.txt"], fileſ=[f"k={target}"]),  # Go takes the long s for an s
        generator(files=[f"k\n={target}"]),
        generator(envs=[target], Envs=[]),
        {"CONFIGMAPGENERATOR": [{"name": "b", "ENV": target}]},
        {"generators": [json.dumps(generate)]},
        {"generators": [json.dumps({**generate, "Files": ["ok.txt"]})]},
        {"generators": [json.dumps({"apiVersion": "builtin", "kind": "List", "items": [generate]})]},
        {"transformers": [json.dumps(built_in("PatchStrategicMergeTransformer", paths=[target]))]},
        {"transformers": [json.dumps(built_in("ValueAddTransformer", targetFilePath=target))]},
        {"resources": ["a.yaml"], "patches": [{"path": target, "Path": "a.yaml"}]},
        {"resources": ["a.yaml"], "patchesStrategicMerge": [target]},
        {"resources": ["a.yaml"], "replacements": [{"path": target}]},
        {"resources": ["a.yaml"], "openapi": {"path": target}},
        {"resources": ["a.yaml"], "crds": [target]},
        {"resources": ["a.yaml"], "configurations": [target]},
        {"<<": generator(files=[f"k={target}"])},
    ]


def assert_each_is_refused(kustomizations, web):
    """They are built side by side, with a Flux Kustomization that lifts the load restriction."""
    write("flux.yaml", flux_kustomization("./absent"))
    for index, fields in enumerate(kustomizations):
        shutil.copytree("app", f"app{index}", symlinks=True)
        write(f"app{index}/kustomization.yaml", json.dumps(fields))
    result = check("-k", ".")
    assert SECRET not in result.out + result.err and web.asked == []
    failed = {file.partition("/")[0] for _, rule, file, _ in result.findings if rule == "unreadable-input"}
    assert failed >= {f"app{index}" for index in range(len(kustomizations))}
    return result


def test_no_file_outside_is_read_under_any_key(any_system, web, tmp_path):
    targets = [str(tmp_path / "outside/secret.txt"), "../../outside/secret.txt", "../.git/config"]
    result = assert_each_is_refused([fields for target in targets for fields in ways_to_name(target)], web)
    assert result.json["summary"]["objects"] == 1  # The Flux Kustomization itself


def test_no_url_is_fetched_under_any_key(any_system, web):
    assert_each_is_refused([fields for url in (web.url, web.url.upper()) for fields in ways_to_name(f"{url}/a")], web)


def test_no_way_of_writing_a_path_leads_outside(any_system, web, tmp_path):
    Path("app/a/b/c").mkdir(parents=True)
    links = {"link": "a/b/c", "out.txt": "../../outside/secret.txt", "far": "../../outside", "git": "../.git"}
    for name, target in links.items():
        Path("app", name).symlink_to(target)
    paths = ["out.txt", "link/../out.txt", "x\n/../out.txt", "far/secret.txt", "git/config", "../.base/.git/config"]
    members = [
        "far/base",
        "far/object.yaml",
        "../../outside/base",
        "x\n/../far/base",
        f"{'../' * 20}{tmp_path}/outside/base",
    ]
    # With a chart left out, we read the patches ourselves.
    lenient = {"resources": ["a.yaml"], "helmCharts": [{"name": "web"}], "patches": [{"path": "far/object.yaml"}]}
    kustomizations = [
        *(generator(files=[f"k={path}"]) for path in paths),
        *({field: [member]} for member in members for field in ("resources", "Bases")),
        {"generators": ["far/plugin.yaml"]},
        lenient,
    ]
    result = assert_each_is_refused(kustomizations, web)
    assert all("is outside the repository" in message for message in messages(result))


def test_no_url_is_reached_through_another_kustomization(any_system, web):
    Path("app/a/b/c").mkdir(parents=True)
    Path("app/link").symlink_to("a/b/c")
    kustomization("app/.sub", f"{web.url}/a.yaml")
    write("app/.plugins/plugin.yaml", built_in(files=[f"k={web.url}/a"]))
    kustomization("app/.plugins", "plugin.yaml")
    # This one puts the URL together while it is built.
    write("app/.computed/plugin.yaml", built_in(files=["k=ok.txt"]))
    patch = json.dumps([{"op": "replace", "path": "/files/0", "value": f"k={web.url}/a"}])
    kustomization("app/.computed", "plugin.yaml", patches=[{"patch": patch, "target": {"name": "b"}}])
    # We take this one for Flux's object, and so for a plain file.
    write("app/.raw/kustomization.yaml", {"resources": [f"{web.url}/a.yaml"], "spec": None})
    kustomizations = [
        {"resources": ["link/../.sub"]},
        {"generators": [".plugins"]},
        {"generators": [".plugins/plugin.yaml"]},
        {"generators": [".computed"]},
        {"resources": [".raw"], **generator(files=[".raw/kustomization.yaml"])},
    ]
    assert_each_is_refused(kustomizations, web)


def test_a_folder_of_plugins_brings_no_configuration_from_outside(web):
    target = "../../../outside/plugin.yaml"
    entries = [target, {"path": target}, f"x\n/../{target}"]
    for index, entry in enumerate(entries):
        kustomization(f"app/.plugins{index}", entry)
    assert_each_is_refused([{"generators": [f".plugins{index}"]} for index in range(len(entries))], web)


@pytest.mark.parametrize("name", ["app/kustomization.yaml", "app/b.yaml"])
def test_a_file_that_is_found_is_no_link_out_of_the_repository(name):
    Path(name).symlink_to("../../outside/own.yaml" if "kustomization" in name else "../../outside/object.yaml")
    kustomization("top", "../app")
    for arguments in (["."], ["-k", ".", "."], ["-k", "top"]):
        code, out, err = gatehouse("mutate", *arguments)
        assert (code, out) == (2, "") and SECRET not in err


def test_a_repository_around_this_one_counts_only_for_a_submodule(tmp_path):
    write(tmp_path / ".git/HEAD", "")
    kustomization("app", "../../outside/base")
    assert check("-k", ".").code == 2
    write(tmp_path / ".gitmodules", "")
    assert built() == [{"k": SECRET}]


def test_without_a_repository_a_base_may_be_named_but_not_linked():
    shutil.rmtree(".git")
    kustomization("app", "../../outside/base")
    assert built() == [{"k": SECRET}]
    Path("app/far").symlink_to("../../outside/base")
    kustomization("app", "far")
    assert "outside the repository" in messages(check("-k", "."))[0]


def test_what_only_looks_like_a_way_out_is_built_as_kustomize_builds_it(any_system, web):
    write("app/logo@2x.txt", "logo")
    write("app/real/b.txt", "linked")
    Path("app/link").symlink_to("real")
    write("app/plugins/first.yaml", built_in("PrefixTransformer", prefix="1-", fieldSpecs=[{"path": "metadata/name"}]))
    write("app/plugins/second.yaml", manifest("builtin", "PatchTransformer", "c", path="patch.yaml"))
    kustomization("app/plugins", "first.yaml", "second.yaml")
    write("app/patch.yaml", manifest("v1", "ConfigMap", "a", data={"patched": "yes"}))
    inline = (
        f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata: {{u: '--to={web.url}', p: ../../../../x}}\n"
    )
    operations = json.dumps([{"op": "add", "path": "/data/etc", "value": "/etc/passwd"}])
    kustomization(
        "app",
        "a.yaml",
        **generator(files=["logo@2x.txt", "link/b.txt", "again=ok.txt", "ok.txt"], literals=[f"url={web.url}"]),
        commonAnnotations={"docs": web.url, "path": "/etc/passwd"},
        patchesStrategicMerge=[inline],
        patches=[{"patch": operations, "target": {"name": "a"}}],
        transformers=["plugins"],
    )
    plain = subprocess.run(["kustomize", "build", "app"], capture_output=True, text=True, check=True).stdout

    result = gatehouse("mutate", "-k", ".")

    assert (result.code, result.out, web.asked) == (0, gatehouse("mutate", "-", stdin=plain).out, [])


def test_a_file_outside_its_kustomization_is_taken_only_where_the_deploy_takes_it(any_system):
    write("shared/b.yaml", external_secret(interval="1d"))
    kustomization("app", "../shared/b.yaml")
    assert subprocess.run(["kustomize", "build", "app"], capture_output=True, check=False).returncode
    assert "--kustomize-allow outer-files" in messages(check("-k", "."))[0]

    denial = [("error", "eso.durations", "shared/b.yaml", 6)]
    assert check("-k", ".", "--kustomize-allow", "outer-files").findings == denial
    write("flux.yaml", flux_kustomization("./app"))
    assert check("-k", ".").findings == denial


def test_landlock_stops_a_url_that_we_have_missed(web, monkeypatch):
    require_landlock()
    monkeypatch.setattr(externals, "omissions", lambda *_: [])
    kustomization("app", **generator(files=[f"k={web.url}/a"]))
    assert "permission denied" in messages(check("-k", "."))[0] and web.asked == []


def test_kustomize_itself_stops_a_file_that_we_have_missed(any_system, monkeypatch, tmp_path):
    monkeypatch.setattr(Mirror, "_with_copies", lambda _self, _kustomization, fields: fields)
    kustomization("app", **generator(files=[str(tmp_path / "outside/secret.txt")]))
    assert "is not in or below" in messages(check("-k", "."))[0]


def test_a_version_managers_script_still_builds_and_gets_no_token(monkeypatch, tmp_path):
    script = f'#!/bin/sh\nenv > {tmp_path}/seen\nexec {require_binary("kustomize")} "$@"\n'
    Path(write(tmp_path / "bin/kustomize", script)).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CI_JOB_TOKEN", SECRET)
    kustomization("app", "a.yaml")
    assert built() == [{"k": "inside"}] and SECRET not in (tmp_path / "seen").read_text()


def test_remote_bases_are_fetched_when_allowed_and_open_no_local_file(web, tmp_path):
    git = ["git", "-C", tmp_path / "outside", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for command in (["init"], ["add", "base"], ["commit", "-m", "a"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    web.pages["/c.yaml"] = json.dumps(config_map("c", "fetched")).encode()
    kustomization("app", f"file://{tmp_path}/outside//base", f"{web.url}/c.yaml")
    assert built("--kustomize-allow", "remote") == [{"k": SECRET}, {"k": "fetched"}]

    web.pages["/plugin.yaml"] = json.dumps(built_in(envs=[str(tmp_path / "outside/secret.txt")])).encode()
    for fields in ({"generators": [f"{web.url}/plugin.yaml"]}, {"bases": [f"a@b/{'../' * 20}{tmp_path}/outside/base"]}):
        kustomization("app", **fields)
        assert gatehouse("mutate", "-k", ".", "--kustomize-allow", "remote")[:2] == (2, "")


def chart(folder):
    write(f"{folder}/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n")
    write(f"{folder}/values.yaml", "k: default\n")
    write(f"{folder}/templates/a.yaml", json.dumps(config_map(value="{{ .Values.k }}")))


def test_charts_are_rendered_when_allowed(any_system, web, tmp_path):
    chart("app/charts/web")
    write("app/values.yaml", "k: ours\n")
    kustomization("app", helmCharts=[{"name": "web", "valuesFile": "values.yaml"}])
    chart("library/web")
    kustomization("beside", helmGlobals={"chartHome": "../library"}, helmCharts=[{"name": "web"}])
    with tarfile.open(tmp_path / "web.tgz", "w:gz") as archive:
        archive.add("library/web", "web")
    index = {"apiVersion": "v1", "entries": {"web": [{"name": "web", "version": "1.0.0", "urls": ["web.tgz"]}]}}
    web.pages = {"/index.yaml": json.dumps(index).encode(), "/web.tgz": (tmp_path / "web.tgz").read_bytes()}
    kustomization("pulled", helmCharts=[{"name": "web", "repo": web.url, "valuesInline": {"k": web.url}}])

    assert built("--kustomize-allow", "helm") == [{"k": "ours"}, {"k": "default"}, {"k": web.url}]
    assert not Path("pulled/charts").exists()

    Path("app/charts/web/k.txt").symlink_to(tmp_path / "outside/secret.txt")
    assert "outside the repository" in messages(check("-k", "app", "--kustomize-allow", "helm"))[0]


def test_helm_is_confined_where_kustomize_starts_it(tmp_path):
    require_landlock()
    chart(tmp_path / "outside/web")
    write("app/values.yaml", "k: ours\n")
    kustomization("app", helmCharts=[{"name": f"{'../' * 20}{tmp_path}/outside/web", "valuesFile": "values.yaml"}])
    assert gatehouse("mutate", "-k", ".", "--kustomize-allow", "helm")[:2] == (2, "")


def test_the_copy_keeps_the_name_of_the_folder_that_is_built():
    write("app/name.yaml", built_in("ValueAddTransformer", targets=[{"fieldPath": "data/k"}]))
    kustomization("app", "a.yaml", transformers=["name.yaml"])
    assert built() == [{"k": "app"}]


def test_two_kustomizations_in_one_folder_are_refused():
    kustomization("app", "a.yaml")
    write("app/kustomization.yml", {"resources": []})
    assert "keep one" in messages(check("-k", "."))[0]


def test_without_a_temporary_folder_the_error_says_so(monkeypatch, tmp_path):
    kustomization("app", "a.yaml")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    code, out, err = gatehouse("check", "-k", ".")
    assert (code, out) == (2, "") and "No such file" in err and "set TMPDIR" in err
