"""Charts of the repository, rendered by the real Helm."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.argo import (
    ECHO,
    SECRET,
    URL,
    application,
    chart,
    config_map,
    deleted,
    deploy,
    deployed,
    in_a_repository,  # noqa: F401
    keep_as_old,
    not_rendered,
    source,
    written_at,
)
from tests.support.commands import gatehouse, manifest, namespace, write
from tests.support.outside import pretend_landlock, web  # noqa: F401
from tests.support.repositories import check, kustomization, messages
from tests.support.tools import require_binary

BUCKETS = """\
{{- range .Values.buckets }}
---
apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata:
  name: {{ . }}
  annotations: {helm.sh/resource-policy: {{ eq . "kept" | ternary "keep" "none" }}}
{{- end }}
"""


def helm_release(name="app", path="./kit", kind="GitRepository", chart_fields=None, **spec):
    template = {"chart": path, "sourceRef": {"kind": kind, "name": "flux-system"}, **(chart_fields or {})}
    return manifest(
        "helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "shop", spec={"chart": {"spec": template}, **spec}
    )


def given(name="app"):
    return json.loads(deployed()[name]["data"]["values"])


def places():
    return [written_at(each) for each in check("-k", ".").findings]


def test_an_applications_values_win_in_argo_cds_order():
    chart(values=dict.fromkeys("abcdefg", "chart"))
    write("kit/live.yaml", dict.fromkeys("bcdef", "file\x7f\U0001f600") | {"g": None})
    write("shared/x-app.yaml", dict.fromkeys("cdef", "ref"))
    write("kit/text.txt", "a,b\n")
    options = {
        "releaseName": "named",
        "valueFiles": ["live.yaml", "absent.yaml", "$values/shared/*-$ARGOCD_APP_NAME.yaml"],
        "ignoreMissingValueFiles": True,
        "values": "a: unused",
        "valuesObject": dict.fromkeys("def", "object"),
        "parameters": [{"name": "e", "value": "x,y"}, {"name": "f", "value": "1", "forceString": True}],
        "fileParameters": [{"name": "h", "path": "text.txt"}],
    }
    deploy(application(source("kit", helm=options), {"repoURL": URL, "ref": "values"}))
    expected = {"a": "chart", "b": "file\x7f\U0001f600", "c": "ref", "d": "object", "e": "x,y", "f": "1", "h": "a,b\n"}
    assert given("named") == expected


def test_a_helm_releases_values_win_in_fluxs_order():
    chart(values={"unused": 1})
    write("kit/live.yaml", dict.fromkeys("abc", "file"))
    references = [
        {"kind": "ConfigMap", "name": "more"},
        {"kind": "ConfigMap", "name": "more", "valuesKey": "one", "targetPath": "d.e"},
        {"kind": "Secret", "name": "absent", "optional": True},
    ]
    release = helm_release(
        chart_fields={"valuesFiles": ["kit/live.yaml"]}, valuesFrom=references, values={"c": "inline", "d": {"e": 0}}
    )
    deploy(release, config_map("more", "shop", **{"values.yaml": "{b: map, c: map}", "one": "'7'"}))
    assert given() == {"a": "file", "b": "map", "c": "inline", "d": {"e": "7"}}


def test_values_that_just_fill_helms_buffer_are_not_lost():
    chart()
    values = {"a": "x" * (4096 - len(json.dumps({"a": ""})))}
    deploy(helm_release(values=values))
    assert given() == values


def test_a_helm_release_is_named_and_post_rendered_as_flux_does():
    chart()
    patch = {"target": {"kind": "ConfigMap"}, "patch": "- {op: add, path: /data/patched, value: sure}"}
    after = {"postRenderers": [{"kustomize": {"patches": [patch]}}], "commonMetadata": {"labels": {"a": "b"}}}
    deploy(helm_release(targetNamespace="far", **after), helm_release("a" * 60))
    rendered = deployed()
    assert (rendered["far-app"]["data"]["namespace"], rendered["far-app"]["data"]["patched"]) == ("far", "sure")
    assert rendered["far-app"]["metadata"]["labels"] == {"a": "b"}
    assert [(len(name), name[:41]) for name in rendered if name != "far-app"] == [(53, "a" * 40 + "-")]


@pytest.mark.parametrize(
    ("merge", "values"),
    [
        ("override", {"a": "file", "b": "inline", "c": "more"}),
        ("merge", {"a": "file", "b": "file", "c": "more"}),
        ("replace", {"a": "chart", "b": "inline", "c": "more"}),
    ],
)
def test_helm_charts_of_a_kustomization_come_out_as_kustomize_makes_them(merge, values):
    chart("root/charts/kit", values={"a": "chart"})
    write("root/own.yaml", dict.fromkeys("abc", "file"))
    write("root/more.yaml", {"c": "more"})
    entry = {"name": "kit", "releaseName": "app", "valuesFile": "own.yaml", "additionalValuesFiles": ["more.yaml"]}
    kustomization("root", namePrefix="x-", helmCharts=[entry | {"valuesInline": {"b": "inline"}, "valuesMerge": merge}])
    real = subprocess.run(["kustomize", "build", "--enable-helm", "root"], capture_output=True, text=True, check=True)
    assert given("x-app") == values and json.dumps(values, separators=(",", ":")) in real.stdout


def test_a_finding_from_helm_charts_points_at_the_values():
    chart("library/kit", SECRET)
    write("base/own.yaml", "other: 1\nevery: 1d\n")
    entry = {"name": "kit", "releaseName": "app", "valuesFile": "own.yaml"}
    kustomization("base", helmGlobals={"chartHome": "../library"}, helmCharts=[entry])
    kustomization("live", "../base", namePrefix="live-")
    assert places() == [("base/own.yaml", "every: 1d")]


@pytest.mark.parametrize(
    ("options", "place"),
    [
        ({}, ("kit/values.yaml", "every: 1d")),
        ({"valueFiles": ["live.yaml"]}, ("kit/live.yaml", "every: 2d")),
        ({"valuesObject": {"every": "3d"}}, ("root/all.yaml", "every: 3d")),
        ({"values": "other: 4d\nevery: 4d\n"}, ("root/all.yaml", "every: 4d")),
        ({"parameters": [{"name": "every", "value": "5d"}]}, ("root/all.yaml", "value: 5d")),
    ],
)
def test_a_finding_points_at_the_values_that_won(options, place):
    chart(template=SECRET, values={"decoy": "1d", "every": "1d"})
    write("kit/live.yaml", {"decoy": "2d", "every": "2d"})
    deploy(application(source("kit", helm=options)))
    assert places() == [place]


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("refreshInterval: 1d", ("kit/templates/main.yaml", "refreshInterval: 1d")),
        ('refreshInterval: {{ .Values.no | default "1d" }}', ("kit/templates/main.yaml", None)),
        ("refreshInterval: {{ .Values.days }}d", ("kit/values.yaml", "days: 3")),
        ("{{- toYaml .Values.block | nindent 2 }}", ("kit/values.yaml", "refreshInterval: 2d")),
    ],
)
def test_a_finding_points_at_the_template_if_no_value_gave_it(line, place):
    values = {"decoy": "1d", "days": 3, "block": {"refreshInterval": "2d"}}
    chart(template=SECRET.replace("refreshInterval: {{ .Values.every }}", line), values=values)
    deploy(helm_release())
    assert places() == [(place[0], place[1] or line)]


def test_a_value_is_traced_through_a_chart_of_applications():
    inner = application(source("kit", helm={"values": "VALUES"}), name="NAME")
    text = json.dumps(inner).replace("NAME", "{{ .name }}").replace('"VALUES"', "{{ toYaml .values | quote }}")
    chart("apps", f"{{{{ range .Values.apps }}}}\n---\n# An app\n{text}\n{{{{ end }}}}")
    write(
        "apps/values.yaml", "apps:\n- name: a\n  values:\n    every: 1d # a\n- name: b\n  values:\n    every: 1d # b\n"
    )
    chart(template=SECRET)
    deploy(application(source("apps")))
    assert places() == [("apps/values.yaml", "every: 1d # a"), ("apps/values.yaml", "every: 1d # b")]


def test_a_chart_and_its_values_can_be_an_entry_point():
    chart(template=SECRET, values={"every": "1d"})
    write("kit/live.yaml", {"every": "2d"})
    for entry, file in [("kit", "kit/values.yaml"), ("kit/live.yaml", "kit/live.yaml")]:
        assert check("-k", ".", "--entry", entry).findings == [("error", "eso.durations", file, 1)]


def test_a_chart_that_is_an_entry_point_is_released_into_the_given_namespace():
    chart()
    assert "--entry" in gatehouse("check", "-k", ".").err
    result = gatehouse("mutate", "-k", ".", "--entry", "kit", "-n", "shop", "-o", "json")
    assert [each["data"]["namespace"] for each in result.json["items"]] == ["shop"]


def test_a_patch_on_what_helm_charts_gave_is_reported_at_the_patch():
    chart("live/charts/kit", SECRET, {"every": "1h"})
    write("live/slow.yaml", "- op: replace\n  path: /spec/refreshInterval\n  value: 1d\n")
    patch = {"path": "slow.yaml", "target": {"kind": "ExternalSecret"}}
    kustomization("live", helmCharts=[{"name": "kit"}], patches=[patch])
    assert places() == [("live/slow.yaml", "value: 1d")]


def test_piped_output_is_traced_by_its_source_lines(monkeypatch):
    chart("charts/folder", SECRET, {"every": "1d"}, name="kit")

    def piped(*arguments):
        output = subprocess.run(["helm", "template", *arguments], capture_output=True, text=True, check=True).stdout
        return [each[2:] for each in gatehouse("check", "-", "-o", "json", stdin=output).findings]

    assert piped("charts/folder") == [("charts/folder/values.yaml", 1)]
    assert piped("charts/folder", "--set", "every=2d") == [("charts/folder/templates/main.yaml", 6)]
    Path("../elsewhere").mkdir()
    monkeypatch.chdir("../elsewhere")
    assert piped("../repo/charts/folder") == [("kit/templates/main.yaml", 1)]


def test_a_dependency_in_the_repository_is_rendered_and_traced():
    chart("library/sub", SECRET.replace("{{ .Values.every }}", "1d"))
    chart(dependencies=[{"name": "sub", "alias": "other", "version": "1.0.0", "repository": "file://../library/sub"}])
    deploy(helm_release())
    assert places() == [("library/sub/templates/main.yaml", "refreshInterval: 1d")]
    chart("library/sub", SECRET, {"every": "1d"})
    assert places() == [("library/sub/values.yaml", "every: 1d")]
    write("kit/values.yaml", {"other": {"every": "1d"}})
    assert places() == [("kit/values.yaml", "every: 1d")]


def test_what_a_release_no_longer_renders_is_deleted_unless_it_is_kept():
    chart(template=BUCKETS)
    deploy(namespace(), helm_release(values={"buckets": ["logs", "scans", "kept"]}))
    keep_as_old()
    deploy(namespace(), helm_release(values={"buckets": ["logs"]}))
    assert deleted() == ["scans"]
    deploy(namespace())
    assert deleted() == ["logs", "scans"]
    deploy(namespace(), helm_release(valuesFrom=[{"kind": "Secret", "name": "in-the-cluster"}]))
    assert deleted() == []


def test_a_failure_gives_helms_message_at_the_template():
    chart(template=ECHO + '  need: {{ required "say who owns it" .Values.owner }}\n')
    deploy(helm_release())
    result = check("-k", ".")
    assert (result.code, result.findings[0][2:]) == (2, ("kit/templates/main.yaml", 8))
    assert "say who owns it" in messages(result)[0]
    chart(template=ECHO + "  need: {{ upper .Values.owner }}\n")
    assert check("-k", ".").findings[0][2:] == ("kit/templates/main.yaml", 8)


def test_values_are_held_to_the_charts_schema():
    chart()
    write("kit/values.schema.json", '{"$ref": "#/$defs/a", "$defs": {"a": {"required": ["owner"]}}}')
    deploy(helm_release())
    result = check("-k", ".")
    assert (result.code, result.findings[0][2]) == (2, "root/all.yaml") and "owner" in messages(result)[0]


def test_a_chart_that_asks_about_the_cluster_does_not_fail():
    needs_api = '{{ if not (.Capabilities.APIVersions.Has "example.com/v1") }}{{ fail "no API" }}{{ end }}\n'
    chart(template=needs_api + ECHO, kubeVersion="<1.2.0")
    chart("curious", '{{ (lookup "v1" "Secret" "a" "b").data.key }}')
    deploy(helm_release(), helm_release("curious", "curious"))
    assert (list(deployed()), not_rendered()) == (["app"], ["values from the cluster"])


@pytest.mark.parametrize("has_landlock", [True, False])
def test_nothing_is_fetched(has_landlock, web, monkeypatch):  # noqa: F811
    if not has_landlock:
        pretend_landlock(monkeypatch, 0)
    for name, schema in [("kit", {"$ref": web.url}), ("dialect", {"$schema": web.url}), ("sub", {"$ref": web.url})]:
        chart(name)
        write(f"{name}/values.schema.json", json.dumps(schema))
    chart("packed")
    subprocess.run(["helm", "package", "sub", "-d", "packed/charts"], capture_output=True, check=True)
    write("packed/templates/main.yaml", "")
    chart("needy", dependencies=[{"name": "far", "version": "1.0.0", "repository": web.url}])
    deploy(
        *(helm_release(name, name) for name in ("kit", "dialect", "packed", "needy")),
        helm_release("remote", "web", "HelmRepository"),
        application(source("kit", helm={"valueFiles": [web.url]})),
    )
    assert sorted(deployed()) == ["dialect", "kit", "packed"]
    assert not_rendered() == ["remote chart", "remote chart", "remote values"]
    assert web.asked == []


@pytest.mark.parametrize("way", ["link", "git", "dependency", "values", "flag"])
def test_nothing_outside_the_repository_is_read_even_without_landlock(way, monkeypatch, tmp_path):
    pretend_landlock(monkeypatch, 0)
    chart("../outside", SECRET, {"every": "hunter2"})
    write(".git/values.yaml", {"every": "hunter2"})
    outside = [{"name": "outside", "version": "1.0.0", "repository": "file://../../outside"}]
    chart(template=SECRET, dependencies=outside if way == "dependency" else [])
    if way in ("link", "git"):
        Path("kit/values.yaml").unlink()
        Path("kit/values.yaml").symlink_to("../../outside/values.yaml" if way == "link" else "../.git/values.yaml")
    options = {
        "values": {"valueFiles": ["../../outside/values.yaml"]},
        "flag": {"releaseName": f"--values={tmp_path}/outside/values.yaml"},
    }
    deploy(application(source("kit", helm=options.get(way, {}))))
    result = check("-k", ".")
    says = {"dependency": "no chart of this repository", "flag": "release name"}.get(way, "outside the repository")
    assert result.code and says in result.out and "hunter2" not in result.out


def test_without_helm_a_chart_is_counted(monkeypatch):
    chart(template=SECRET, values={"every": "1d"})
    deploy(helm_release())
    monkeypatch.setenv("PATH", str(require_binary("kustomize").parent))
    assert ["helm" in cause for cause in not_rendered()] == [True]
