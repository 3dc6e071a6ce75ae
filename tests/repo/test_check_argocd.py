"""`-k` on Argo CD's Applications and ApplicationSets."""

from pathlib import Path

import pytest

from tests.support.argo import (
    FINALIZER,
    URL,
    application,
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
from tests.support.commands import PROJECT, gatehouse, manifest, namespace, write
from tests.support.repositories import bucket, check, external_secret, kustomization, messages

OPTIONS = "argocd.argoproj.io/sync-options"


def application_set(*generators, name="{{name}}", path="app", **spec):
    template = {"metadata": {"name": name}, "spec": application(source(path))["spec"]}
    spec = {"generators": list(generators), "template": template, **spec}
    return manifest("argoproj.io/v1alpha1", "ApplicationSet", "set", "argocd", spec=spec)


def git(**fields):
    return {"git": {"repoURL": f"{URL}.git", "revision": "HEAD", **fields}}


def elements(*listed):
    return {"list": {"elements": list(listed)}}


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["a", "json"]),
        ({"recurse": True}, ["a", "deep", "hidden", "json"]),
        ({"recurse": True, "include": "{a.yaml,sub/*}"}, ["a", "deep"]),
        ({"recurse": True, "exclude": "*.yml"}, ["a", "hidden", "json"]),
    ],
)
def test_a_directory_gives_the_manifests_that_argo_cd_selects(options, names):
    for file, name in [("a.yaml", "a"), ("sub/more/b.yml", "deep"), (".x/c.yaml", "hidden"), ("d.txt", "text")]:
        write(f"app/{file}", config_map(name))
    write("app/e.json", '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}}')
    write("app/values.yaml", "replicas: 1")
    write("app/draft.yaml", "# +argocd:skip-file-rendering\napiVersion: v1\nkind: ConfigMap\nmetadata: {{ x }}")
    deploy(application(source("app", directory=options)))
    assert sorted(deployed()) == names


def test_a_link_out_of_a_directory_is_not_read():
    write("../outside.yaml", external_secret(interval="hunter2"))
    write("app/a.yaml", config_map("a"))
    Path("app/b.yaml").symlink_to("../../outside.yaml")
    deploy(application(source("app")))
    result = check("-k", ".")
    assert result.code == 2 and "hunter2" not in result.out and "outside the repository" in result.out


def test_the_destination_fills_only_an_empty_namespace():
    write("app/a.yaml", bucket("logs", None), bucket("scans", "other"))
    deploy(namespace(), namespace("other", {PROJECT: "other-prod-1"}), application(source("app")))
    projects = {name: each["metadata"]["annotations"][PROJECT] for name, each in deployed("StorageBucket").items()}
    assert projects == {"logs": "shop-prod-1", "scans": "other-prod-1"}


def test_objects_inherit_from_a_namespace_that_argo_cd_makes():
    write("app/a.yaml", bucket("logs", None))
    policy = {"syncOptions": ["CreateNamespace=true"], "managedNamespaceMetadata": {"annotations": {PROJECT: "made-1"}}}
    deploy(application(source("app"), syncPolicy=policy))
    assert deployed("StorageBucket")["logs"]["metadata"]["annotations"][PROJECT] == "made-1"


def test_kustomize_options_edit_the_folders_own_kustomization():
    pod = {
        "template": {"spec": {"containers": [{"name": "a", "image": "web:1"}, {"name": "b", "image": "h:5000/db:1"}]}}
    }
    write("app/a.yaml", manifest("apps/v1", "Deployment", "web", spec=pod))
    kustomization("app", "a.yaml", namePrefix="own-")
    write(
        "extra/kustomization.yaml",
        {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "nameSuffix": "-x"},
    )
    options = {
        "namePrefix": "argo-",
        "namespace": "elsewhere",
        "images": ["web=mirror/web:$ARGOCD_APP_NAME", "h:5000/db:2"],
        "replicas": [{"name": "web", "count": "3"}],
        "commonLabels": {"in": "${ARGOCD_APP_NAMESPACE}"},
        "labelWithoutSelector": True,
        "patches": [{"target": {"kind": "Deployment"}, "patch": "- {op: add, path: /spec/paused, value: true}"}],
        "components": ["../extra", "../absent"],
        "ignoreMissingComponents": True,
    }
    deploy(application(source("app", kustomize=options)))

    built = deployed("Deployment")["argo-web-x"]

    assert (built["metadata"]["namespace"], built["metadata"]["labels"]) == ("elsewhere", {"in": "shop"})
    assert (built["spec"]["replicas"], built["spec"]["paused"], "selector" in built["spec"]) == (3, True, False)
    assert [each["image"] for each in built["spec"]["template"]["spec"]["containers"]] == [
        "mirror/web:app",
        "h:5000/db:2",
    ]


def test_source_files_change_the_source_but_not_its_path():
    write("app/a.yaml", config_map("a"))
    kustomization("app", "a.yaml")
    write("app/.argocd-source.yaml", {"path": "nowhere", "kustomize": {"namePrefix": "all-", "nameSuffix": None}})
    write("app/.argocd-source-two.yaml", {"kustomize": {"namePrefix": "two-"}})
    deploy(*(application(source("app", kustomize={"nameSuffix": "-x"}), name=name) for name in ("one", "two")))
    assert sorted(deployed()) == ["all-a", "two-a"]


def test_a_later_source_overrides_an_earlier_one():
    write("one/a.yaml", external_secret(interval="1d"), config_map("a"))
    write("two/a.yaml", external_secret(namespace="shop"))
    deploy(application(source("one"), source("two"), {"repoURL": URL, "ref": "unused"}))
    assert (list(deployed()), deployed("ExternalSecret")["app"]["spec"]["refreshInterval"]) == (["a"], "1h")


def test_what_cannot_be_rendered_is_counted_by_its_cause():
    write("app/a.jsonnet", "{}")
    sources = [
        {"repoURL": "https://charts.example", "chart": "web"},
        source("app") | {"repoURL": "https://git.example/acme/other"},
        source("app", plugin={"name": "cue"}),
        source("app"),
    ]
    apps = [application(each, name=f"app-{index}") for index, each in enumerate(sources)]
    deploy(*apps, application_set({"clusters": {}}))
    assert not_rendered() == ["Jsonnet", "another repository", "clusters generator", "plugin", "remote chart"]


@pytest.mark.parametrize(
    ("written", "line", "says"),
    [
        (source("apps/fnich"), "path: apps/fnich", "apps/finch"),
        (source("apps/finch", helm={"releaseName": "x"}), "path: apps/finch", "Chart.yaml"),
        (source("apps/finch", directory={"recurse": "yes please"}), "recurse: yes please", "true or false"),
        (source("apps/finch", helm={}, directory={}), "source:", "both"),
    ],
)
def test_a_mistake_in_a_source_is_an_error_at_its_line(written, line, says):
    write("apps/finch/a.yaml", config_map("a"))
    deploy(application(written))
    result = check("-k", ".")
    assert (result.code, [written_at(each) for each in result.findings]) == (1, [("root/all.yaml", line)])
    assert says in result.out


def marked_buckets():
    marks = {
        "plain": {},
        "no-prune": {OPTIONS: "Validate=false, Prune=false"},
        "no-delete": {OPTIONS: "Delete=false"},
        "kept": {"helm.sh/resource-policy": "keep"},
    }
    write("app/a.yaml", *(bucket(name, None, annotations) for name, annotations in marks.items()))
    write("app/b.yaml", config_map("stays"))


@pytest.mark.parametrize(
    ("policy", "names"),
    [
        ({"automated": {"prune": True}}, ["kept", "no-delete", "plain"]),
        ({"automated": {"prune": True}, "syncOptions": ["Prune=false"]}, []),
        ({"automated": {"prune": True, "enabled": False}}, []),
        ({"automated": {}}, []),
    ],
)
def test_what_is_pruned(policy, names):
    marked_buckets()
    deploy(namespace(), application(source("app"), syncPolicy=policy))
    keep_as_old()
    Path("app/a.yaml").unlink()
    assert deleted() == names


@pytest.mark.parametrize(("finalizers", "names"), [([f"{FINALIZER}/background"], ["no-prune", "plain"]), ([], [])])
def test_what_goes_with_an_application(finalizers, names):
    marked_buckets()
    deploy(namespace(), application(source("app"), finalizers=finalizers, syncPolicy={}))
    keep_as_old()
    deploy(namespace())
    assert deleted() == names


@pytest.mark.parametrize(
    ("policy", "names"),
    [({}, ["b-logs"]), ({"preserveResourcesOnDeletion": True}, []), ({"applicationsSync": "create-update"}, [])],
)
def test_what_goes_with_an_element_of_a_set(policy, names):
    for name in "ab":
        write(f"teams/{name}/a.yaml", bucket(f"{name}-logs", None))
    both = [{"name": "a"}, {"name": "b"}]
    deploy(namespace(), application_set(elements(*both), path="teams/{{name}}", syncPolicy=policy))
    keep_as_old()
    deploy(namespace(), application_set(elements(both[0]), path="teams/{{name}}", syncPolicy=policy))
    assert deleted() == names


def test_folders_that_such_a_generator_may_choose_count_as_deployed():
    for folder in ("apps/live/east", "apps/parked/east"):
        write(f"{folder}/a.yaml", bucket(folder.replace("/", "-")), config_map("stays"))
        kustomization(folder, "a.yaml")
    write("other/a.yaml", config_map("a"))
    clusters = application_set({"clusters": {"values": {"stage": "live"}}}, path="apps/{{values.stage}}/{{name}}")
    deploy(namespace(), application(source("other")), clusters)
    keep_as_old()
    for folder in ("apps/live/east", "apps/parked/east"):
        write(f"{folder}/a.yaml", config_map("stays"))
    assert deleted() == ["apps-live-east"]


def test_nothing_is_deleted_by_a_generator_that_cannot_be_run():
    write("app/a.yaml", bucket("logs", None))
    deploy(namespace(), application_set(elements({"name": "a"})))
    keep_as_old()
    deploy(namespace(), application_set({"clusters": {}}))
    assert deleted() == []


@pytest.mark.parametrize(
    ("generator", "is_go", "name", "names"),
    [
        (elements({"name": "a", "values": {"x": "y"}}), False, "{{ name }}-{{values.x}}", ["a-y"]),
        (elements({"a": {"b": "X"}}), True, '{{ .a.b | lower }}-{{ .no | default "d" }}', ["x-d"]),
        ({"list": {"elementsYaml": "- name: a"}}, True, '{{ dig "name" "z" . }}', ["a"]),
        (
            elements({"name": "a"}, {"name": "b"}) | {"selector": {"matchLabels": {"name": "b"}}},
            False,
            "{{name}}",
            ["b"],
        ),
        (
            git(directories=[{"path": "teams/*"}]),
            False,
            "{{path[0]}}-{{path.basenameNormalized}}",
            ["teams-a", "teams-b-c"],
        ),
        (
            git(directories=[{"path": "*/a", "exclude": True}, {"path": "teams/*"}]),
            True,
            "{{ normalize .path.path }}",
            ["teams-b-c"],
        ),
        (
            git(directories=[{"path": "teams/a"}], pathParamPrefix="p", values={"v": "v{{p.path.basename}}"}),
            False,
            "{{values.v}}",
            ["va"],
        ),
        (
            git(files=[{"path": "teams/*.cfg"}]),
            False,
            "{{team.id}}-{{path.filename}}",
            ["1-x.cfg", "2-y.cfg", "3-y.cfg"],
        ),
        (git(files=[{"path": "teams/**/x.cfg"}]), True, "{{ index .path.segments 1 }}{{ .team.id }}", ["a1"]),
    ],
)
def test_a_set_makes_an_application_for_each_map_of_parameters(generator, is_go, name, names):
    write("app/a.yaml", config_map("a"))
    write("teams/a/x.cfg", "team: {id: 1}")
    write("teams/B_c/deep/y.cfg", "[{team: {id: 2}}, {team: {id: 3}}]")
    write("teams/.hidden/z.txt", "")
    Path("teams/empty").mkdir()
    deploy(application_set(generator, name=name, goTemplate=is_go))
    assert sorted(deployed("Application")) == names


def test_a_generators_template_and_the_patch_change_the_application():
    for name in ("one", "two"):
        write(f"{name}/a.yaml", config_map(name))
    own = elements({"name": "a"})
    own["list"]["template"] = {"metadata": {}, "spec": {"source": {"repoURL": "", "path": "one"}}}
    patch = "{{ if .path }}spec: {source: {path: {{ .path }}}}{{ end }}"
    patched = elements({"name": "b", "path": "two"})
    deploy(application_set(own, patched, name="{{ .name }}", goTemplate=True, templatePatch=patch))
    assert sorted(deployed()) == ["one", "two"]


@pytest.mark.parametrize(
    ("name", "says"), [("{{ .nmae }}", '"nmae"'), ("{{ if .name }}", "no Go template"), ("same", "two Applications")]
)
def test_a_mistake_in_a_template_is_an_error_at_its_line(name, says):
    write("app/a.yaml", config_map("a"))
    listed = elements({"name": "a"}, {"name": "b"})
    deploy(application_set(listed, name=name, goTemplate=True, goTemplateOptions=["missingkey=error"]))
    result = check("-k", ".")
    assert result.code == 1 and name in written_at(result.findings[0])[1] and says in messages(result)[0]


def test_a_function_that_only_argo_cd_has_is_no_error():
    deploy(application_set(elements({"name": "a"}), name="{{ .name | sha1sum }}", goTemplate=True))
    assert not_rendered() == ["unsupported template function"]


def test_a_generator_reads_nothing_outside_the_repository():
    write("../outside/a.json", '{"name": "hunter2"}')
    write("app/a.yaml", config_map("a"))
    Path("app/link.cfg").symlink_to("../../outside/a.json")
    deploy(application_set(git(files=[{"path": "../outside/*.json"}, {"path": "app/*.cfg"}, {"path": ".git/*"}])))
    assert deployed("Application") == {} and "hunter2" not in gatehouse("check", "-k", ".").out
