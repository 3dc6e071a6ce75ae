"""`--since` renders few builds, and finds what rendering all of them would."""

import copy
import json
import random
import shutil

import pytest

from tests.support.commands import (
    DELETION,
    PROJECT,
    gatehouse,
    in_a_scratch_folder,  # noqa: F401
    manifest,
    namespace,
    topic,
    write,
)
from tests.support.repositories import (
    bucket,
    check,
    commit,
    crd,
    deleted,
    external_secret,
    flux_kustomization,
    git,
    kustomization,
    kustomize_on_the_path,  # noqa: F401
    messages,
    shared_engine,  # noqa: F401
    shared_outputs,  # noqa: F401
    widget,
)
from webhook.cli import inputs
from webhook.repo import drafts, outputs
from webhook.repo.kustomize import Kustomize
from webhook.repo.outputs import Outputs
from webhook.runtime.engines import build_engine

pytestmark = pytest.mark.usefixtures("shared_engine", "shared_outputs")

TEAMS = ("ant", "bee", "cat")
SEEDS = range(4)


def store(name="vault", kind="SecretStore"):
    return manifest("external-secrets.io/v1", kind, name, spec={"provider": {"gcpsm": {"projectID": "a-project"}}})


def workload(secret="login", key="password"):
    variable = {"name": "A", "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}
    pod = {"spec": {"containers": [{"name": "web", "image": "web", "env": [variable]}]}}
    return manifest("apps/v1", "Deployment", "web", spec={"template": pod})


def everywhere(name, team):
    selectors = [{"matchLabels": {"kubernetes.io/metadata.name": team}}]
    spec = {"namespaceSelectors": selectors, "externalSecretSpec": external_secret()["spec"]}
    return manifest("external-secrets.io/v1", "ClusterExternalSecret", name, spec=spec)


def config_map(name, namespace=None, **data):
    return manifest("v1", "ConfigMap", name, namespace, data=data)


class Repository:
    """Each folder is a build. It has the fields of its kustomization, its objects by file, and its deployer's spec."""

    def __init__(self, *, with_flux=True):
        self.with_flux = with_flux
        self.folders = {}
        self.add("crds", crd=crd(properties={"size": {"type": "integer", "maximum": 10}}))
        for team in TEAMS:
            made = {"store": store(), "secret": external_secret("login"), "topic": topic(namespace=None)}
            self.add(f"{team}-home", team, namespace=namespace(team, {PROJECT: f"{team}-project"}), **made)
            used = {"web": workload(), "keys": external_secret("keys"), "widget": widget(namespace=None, size=5)}
            self.add(f"{team}-app", team, bucket=bucket(f"{team}-scans", None, location="EU"), **used)

    def add(self, folder, home="", **files):
        self.folders[folder] = {"fields": {"namespace": home} if home else {}, "files": files, "spec": {}}

    def files(self, folder):
        return self.folders[folder]["files"]

    def write(self):
        shutil.rmtree("builds", ignore_errors=True)
        for folder, build in self.folders.items():
            for name, content in build["files"].items():
                write(f"builds/{folder}/{name}.yaml", content)
            listed = (f"{name}.yaml" for name in build["files"] if name != "unlisted")
            kustomization(f"builds/{folder}", *listed, **build["fields"])
        if self.with_flux:
            deployers = (
                flux_kustomization(name, f"builds/{name}", **each["spec"]) for name, each in self.folders.items()
            )
            write("cluster/all.yaml", *deployers)
        return self


def since(*arguments):
    return check("-k", ".", "--since", "base", *arguments)


def rendering_everything(*arguments):
    def no_draft(*_):
        raise drafts.Unforeseeable

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(drafts.Drafter, "draft", no_draft)
        return since(*arguments)


@pytest.fixture
def repository():
    made = Repository().write()
    commit()
    return made


@pytest.fixture
def built(monkeypatch):
    """The folders that kustomize is run on."""
    folders, build = [], Kustomize.build
    monkeypatch.setattr(outputs, "Outputs", Outputs)
    monkeypatch.setattr(Kustomize, "build", lambda self, folder: folders.append(folder.name) or build(self, folder))
    return folders


@pytest.mark.usefixtures("repository")
def test_a_change_of_no_build_runs_nothing(built):
    write("README.md", "Hello")
    result = since()
    assert (result.code, result.findings, built, result.json["summary"]["unaffectedBuilds"]) == (0, [], [], 7)


def test_old_faults_are_not_given_as_all_while_builds_are_left_out(repository):
    for team in ("ant", "bee"):
        repository.files(f"{team}-app")["keys"]["spec"]["refreshInterval"] = "1d"
    repository.write()
    commit()
    out = gatehouse("check", "-k", ".", "--since", "base").out
    assert "7 other builds, whose old faults are not counted." in out
    assert "Not from this change" not in out
    repository.files("ant-app")["widget"]["spec"]["size"] = 6
    repository.write()
    assert "Not from this change: at least 1 old fault." in gatehouse("check", "-k", ".", "--since", "base").out


def test_a_changed_build_is_run_twice_and_those_that_it_needs_once(repository, built):
    repository.files("ant-app")["widget"]["spec"]["size"] = 11
    repository.write()
    assert [each[1:3] for each in since().findings] == [("schema", "builds/ant-app/widget.yaml")]
    assert sorted(built) == ["ant-app", "ant-app", "ant-home", "crds"]


@pytest.mark.parametrize(("renamed", "user"), [("store", "keys"), ("secret", "web")])
def test_a_user_is_found_in_a_build_that_did_not_change(repository, renamed, user):
    repository.files("bee-home")[renamed]["metadata"]["name"] = "other"
    repository.write()
    result = since()
    assert [each[1] for each in result.findings] == ["missing-reference"]
    assert f"builds/bee-app/{user}.yaml" in result.out
    assert result.json["summary"]["unaffectedBuilds"] == 4


def test_a_secret_is_found_in_another_namespace_of_a_build_that_did_not_change(repository):
    repository.files("cat-home")["extra"] = external_secret("payments")
    repository.write()
    commit()
    repository.files("ant-app")["web"] = workload("payments")
    repository.write()
    assert 'makes it in namespace "cat"' in messages(since())[0]


def test_a_second_manager_is_found_in_a_build_that_did_not_change(repository):
    repository.files("cat-app")["second"] = bucket("second", None, resourceID="ant-scans")
    repository.write()
    assert [each[1:3] for each in since().findings] == [
        ("kcc.duplicate-resource", "builds/ant-app/bucket.yaml"),
        ("kcc.duplicate-resource", "builds/cat-app/second.yaml"),
    ]
    commit()
    del repository.files("ant-app")["bucket"]
    repository.write()
    result = since()
    assert deleted(result) == ["ant-scans"]
    assert "StorageBucket cat/second goes on to manage" in messages(result)[0]


def test_a_changed_crd_reaches_the_objects_of_builds_that_did_not_change(repository):
    repository.files("crds")["crd"] = crd(properties={"size": {"type": "integer", "maximum": 4}})
    repository.write()
    assert [each[2] for each in since().findings] == [f"builds/{team}-app/widget.yaml" for team in TEAMS]


def test_a_changed_variable_reaches_the_builds_that_take_it(repository):
    repository.add("settings", "flux-system", values=config_map("values", EVERY="1h"))
    repository.folders["ant-app"]["spec"] = {"postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "values"}]}}
    patch = "- {op: replace, path: /spec/refreshInterval, value: '${EVERY}'}\n"
    repository.folders["ant-app"]["fields"]["patches"] = [{"target": {"kind": "ExternalSecret"}, "patch": patch}]
    repository.write()
    commit()
    repository.files("settings")["values"]["data"]["EVERY"] = "1d"
    repository.write()
    assert messages(since()) == ['"1d" is not a Go duration']


def test_a_rule_gets_what_it_looks_up_in_other_builds(repository):
    core = "core.cnrm.cloud.google.com"
    repository.add("operator", mode=manifest(f"{core}/v1beta1", "ConfigConnector", f"configconnector.{core}"))
    repository.files("ant-home")["context"] = manifest(
        f"{core}/v1beta1", "ConfigConnectorContext", f"configconnectorcontext.{core}"
    )
    repository.write()
    commit()
    del repository.files("ant-home")["context"]
    repository.write()
    assert [each[1] for each in since().findings] == ["missing-context"]


@pytest.mark.parametrize(
    ("way", "edited"),
    [
        ("group", "class"),
        ("group", "service"),
        ("default", "class"),
        ("default of the group", "service"),
        ("patch", "class"),
    ],
)
def test_a_service_meets_a_proxy_class_that_it_does_not_name(monkeypatch, way, edited):
    def write_all(*, accepts, address):
        repository.add("class", it=tailscale("ProxyClass", "egress", tailscale={"acceptRoutes": accepts}))
        annotations = {"tailscale.com/tailnet-ip": address}
        annotations |= {} if way == "default" else {"tailscale.com/proxy-group": "out"}
        service = manifest("v1", "Service", "db", spec={"type": "ExternalName", "externalName": "unused"})
        annotated = manifest("v1", "Service", "db", None, annotations, spec=service["spec"])
        repository.add("service", "ant", it=service if way == "patch" else annotated)
        if way == "patch":
            repository.folders["service"]["fields"]["patches"] = [{"patch": json.dumps(annotated)}]
        repository.write()

    def tailscale(kind, name, /, **spec):
        return manifest("tailscale.com/v1alpha1", kind, name, spec=spec)

    repository, is_default = Repository(), "default" in way
    repository.folders = {}
    repository.add("group", it=tailscale("ProxyGroup", "out", type="egress", proxyClass="" if is_default else "egress"))
    write_all(accepts=edited == "class", address="10.0.0.5" if edited == "class" else "100.64.0.5")
    commit()
    write_all(accepts=False, address="10.0.0.5")
    if is_default:
        monkeypatch.setattr(inputs, "build_engine", build_engine)
        monkeypatch.setenv("GATEHOUSE_DEFAULT_PROXY_CLASS", "egress")
    assert [each[1] for each in since().findings] == ["tailscale.subnet-target"]


def test_changed_facts_reach_every_build(repository):
    del repository.files("ant-home")["namespace"]
    repository.write()
    write("facts/ant.yaml", namespace("ant"), namespace("other"))
    commit()
    write("facts/ant.yaml", namespace("other"))
    assert [each[1] for each in since("--facts", "facts").findings] == ["missing-namespace"]


def _edits(pick):
    """Each gives the folder and the file that it sets, and the new content. None deletes the file."""
    team, other = pick(TEAMS), pick(TEAMS)
    home, app = f"{team}-home", f"{team}-app"
    secrets = ("login", "logins", "keys", "shared", "x-login", "generated")
    return [
        (home, "store", pick([None, store("safe"), store("vaults"), store(kind="ClusterSecretStore")])),
        (home, "secret", pick([None, external_secret("logins"), external_secret("login", target={"name": "shared"})])),
        (
            home,
            "namespace",
            pick([None, namespace(team, {PROJECT: f"{other}-project"}), namespace(team, {PROJECT: "?"})]),
        ),
        (home, "topic", pick([None, topic("other", None, spec={"resourceID": "orders"})])),
        (app, "web", workload(pick(secrets), pick(["password", "user"]))),
        (app, "keys", external_secret(pick(secrets), interval=pick(["1h", "1d"]))),
        (
            app,
            "bucket",
            pick([None, bucket("second", None, {DELETION: pick(["abandon", "keep"])}, resourceID=f"{other}-scans")]),
        ),
        (app, "widget", pick([widget(namespace=None, size=11), "kind: ["])),
        (app, "namespace", namespace(team, {PROJECT: "another-project"})),
        (pick([home, app]), pick(["unlisted", "extra"]), external_secret(pick(secrets))),
        ("crds", "everywhere", pick([None, everywhere(pick(secrets), team)])),
        ("crds", "crd", crd(properties={"size": {"type": "integer", "maximum": pick([4, 20])}})),
    ]


def _rewrites(pick):
    """Fields of a kustomization that make its objects differ from its files."""
    name = pick(["login", "keys", "shared", "${NAME}"])
    target = f"- {{op: add, path: /spec/target, value: {{name: '{name}'}}}}\n"
    pointer = "/spec/template/spec/containers/0/env/0/valueFrom/secretKeyRef/name"
    reader = f"- {{op: replace, path: {pointer}, value: '{name}'}}\n"
    copied = {
        "source": {"kind": "ExternalSecret"},
        "targets": [{"select": {"kind": "Widget"}, "fieldPaths": ["metadata.name"]}],
    }
    return [
        {"namePrefix": "x-"},
        {"namespace": pick(TEAMS)},
        {
            "secretGenerator": [
                {"name": "generated", "literals": ["user=a"], "options": {"disableNameSuffixHash": pick([True, False])}}
            ]
        },
        {"patches": [{"target": {"kind": "ExternalSecret"}, "patch": target}]},
        {"patches": [{"target": {"kind": "Deployment"}, "patch": reader}]},
        {"commonAnnotations": {PROJECT: f"{pick(TEAMS)}-project"}},
        {"replacements": [copied]},
    ]


def _change(repository, pick):
    folder = pick([each for each in repository.folders if each != "crds"])
    match pick(["edit"] * 7 + ["rewrite", "rewrite", "variable", "move", "drop"]):
        case "rewrite":
            repository.folders[folder]["fields"] |= pick(_rewrites(pick))
        case "variable":
            repository.folders[folder]["spec"] = {"postBuild": {"substitute": {"NAME": pick(["login", "shared"])}}}
        case "move" if files := repository.files(folder):
            repository.files(pick(list(repository.folders)))["moved"] = files.pop(pick(list(files)))
        case "drop":
            del repository.folders[folder]
        case _:
            folder, file, content = pick([each for each in _edits(pick) if each[0] in repository.folders])
            repository.files(folder).pop(file, None)
            repository.files(folder).update({file: content} if content else {})


@pytest.mark.parametrize("seed", SEEDS)
def test_the_findings_and_the_plan_are_those_of_rendering_everything(seed):
    pick = random.Random(seed).choice
    base = Repository(with_flux=seed % 3 != 0)
    for folder in [each for each in base.folders if each != "crds" and pick([True, False])]:
        base.folders[folder]["fields"] |= pick(_rewrites(pick))
    for _ in range(pick([0, 2, 5])):
        _change(base, pick)
    base.write()
    commit()
    for _ in range(3):
        changed = copy.deepcopy(base)
        for _ in range(pick([1, 1, 2])):
            _change(changed, pick)
        changed.write()
        arguments = pick([[], [], [], ["--complete"]])
        few, everything = since(*arguments).json, rendering_everything(*arguments).json
        assert everything["summary"]["unaffectedBuilds"] == 0
        # What is wrong in a build that was not rendered is not counted.
        assert few["plan"].pop("unreadable") <= everything["plan"].pop("unreadable")
        for part in ("findings", "exitCode", "plan"):
            assert few[part] == everything[part], git("diff", "base")
        assert few["summary"]["oldFaults"] <= everything["summary"]["oldFaults"]
