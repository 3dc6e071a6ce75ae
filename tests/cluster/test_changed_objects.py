"""An API server changes an object before it judges it. What we say of it is its verdict, or "not evaluated"."""

import json

import pytest
import yaml

from tests.support.breakage import WIDGET, WIDGET_CRD, collection, install, schema_verdict, try_write
from tests.support.commands import gatehouse, in_a_scratch_folder, manifest, write  # noqa: F401
from tests.support.paths import ROOT
from tests.support.policies import ANY_WRITE, binding, enforce, policy
from tests.support.tools import require_binary
from tools.controlplane import ControlPlane
from tools.processes import wait_for
from webhook.engine.model import Change, type_of
from webhook.engine.world import Holdings
from webhook.packs.kubernetes.apiserver import ApiServer
from webhook.packs.kubernetes.kinds import BUILT_IN_KINDS

MUTATING = "admissionregistration.k8s.io/v1beta1"
OBJECTS = yaml.safe_load((ROOT / "tests/support/built_in_objects.yaml").read_text())["items"]
DEPLOYMENT = next(each for each in OBJECTS if each["kind"] == "Deployment")
CONTAINERS = "object.spec.template.spec.containers"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require_binary("kube-apiserver")
    flags = ("--feature-gates=MutatingAdmissionPolicy=true", f"--runtime-config={MUTATING}=true")
    with ControlPlane(tmp_path_factory.mktemp("cluster"), *flags) as control_plane:
        control_plane.create("/api/v1/namespaces/default/serviceaccounts", {"metadata": {"name": "default"}})
        yield control_plane


def named(obj, name="probe", **labels):
    return obj | {"metadata": {"name": name, "namespace": "default", "labels": {"team": "shop", **labels}}}


def served(cluster, api_version):
    root = f"/{'apis' if '/' in api_version else 'api'}/{api_version}"
    return root, {each["kind"]: each for each in cluster.get(root)["resources"] if "/" not in each["name"]}


def path_of(cluster, obj):
    root, kinds = served(cluster, obj["apiVersion"])
    return f"{root}{'/namespaces/default' * kinds[obj['kind']]['namespaced']}/{kinds[obj['kind']]['name']}"


def our_verdicts(obj, expressions, *facts):
    """For each expression True, False, or None where it was not evaluated."""
    made = [
        each for index, text in enumerate(expressions) for each in (policy(f"p{index}", text), binding(f"p{index}"))
    ]
    findings = ApiServer(Holdings([*facts, *made])).policies(Change.of(obj))
    said = {each.message.split('"')[1]: None if each.error else False for each in findings}
    return {text: said.get(f"p{index}", True) for index, text in enumerate(expressions)}


def truths(stored, written, path="object"):
    """Expressions that are true of the stored object, about every field that either of the two has."""
    if isinstance(stored, dict):
        written = written if isinstance(written, dict) else {}
        for key in {**stored, **written}.keys() - {"managedFields"}:
            yield f"('{key}' in {path}) == {json.dumps(key in stored)}"
            if key in stored:
                yield from truths(stored[key], written.get(key), f"{path}['{key}']")
    elif isinstance(stored, list):
        yield f"size({path}) == {len(stored)}"
        for index, item in enumerate(stored):
            yield from truths(item, written[index] if index < len(written or ()) else None, f"{path}[{index}]")
    else:
        yield f"{path} == {json.dumps(stored)}"


def test_the_built_in_kinds_are_the_clusters(cluster):
    versions = ["v1", *(v["groupVersion"] for group in cluster.get("/apis")["groups"] for v in group["versions"])]
    theirs = {
        (version.rpartition("/")[0], kind): each["namespaced"]
        for version in versions
        if not version.startswith("example.com")
        for kind, each in served(cluster, version)[1].items()
    }
    assert theirs == BUILT_IN_KINDS


@pytest.mark.parametrize("obj", [named(each) for each in OBJECTS], ids=lambda obj: type_of(obj)[2])
def test_nothing_that_is_true_of_a_built_in_object_is_called_false(cluster, obj):
    response = try_write(cluster, path_of(cluster, obj), obj)
    assert response.is_success, response.text
    verdicts = our_verdicts(obj, list(truths(response.json(), obj)))
    assert [text for text, verdict in verdicts.items() if verdict is False] == []
    fixed = ("object['metadata']['name'] ==", "object['metadata']['labels']['team'] ==", "['image'] ==")
    assert {verdict for text, verdict in verdicts.items() if any(each in text for each in fixed)} == {True}


def their_verdicts(cluster, obj, expressions):
    name = obj["metadata"]["name"]
    checks = [{"expression": text, "message": f"<{index}>"} for index, text in enumerate(expressions)]
    only = {"resourceRules": [ANY_WRITE | {"resourceNames": [name]}]}
    enforce(cluster, [policy(name, *checks), binding(name, "Warn", matchResources=only)])
    response = try_write(cluster, path_of(cluster, obj), obj)
    said = response.headers.get("warning", "")
    assert response.is_success and "error" not in said, response.text + said
    return {text: f"<{index}>" not in said for index, text in enumerate(expressions)}


def assert_agrees(cluster, obj, decided, undecided, *facts):
    theirs = their_verdicts(cluster, obj, [*decided, *undecided])
    assert our_verdicts(obj, [*decided, *undecided], *facts) == theirs | dict.fromkeys(undecided)


def test_policies_about_a_workload(cluster):
    decided = [
        f"{CONTAINERS}.all(c, !c.image.endsWith(':latest'))",
        f"({CONTAINERS} + object.spec.template.spec.initContainers).map(c, c.name).exists(n, n == 'side')",
        f"{CONTAINERS}[0].resources.limits.memory == '1Gi' && {CONTAINERS}[0].resources.limits.cpu == '500m'",
        f"{CONTAINERS}.all(c, quantity(c.resources.limits.cpu).isLessThan(quantity('1')))",
        f"{CONTAINERS}.all(c, has(c.livenessProbe))",
        f"{CONTAINERS}.all(c, !c.?securityContext.?privileged.orValue(false))",
        "has(object.spec.template.spec.hostNetwork)",
        "object.spec.strategy.type == 'RollingUpdate' && object.spec.replicas == 1",
        "object.metadata.labels.all(key, key != 'team')",
        "has(object.metadata.uid) || object.metadata.name == 'workload'",
        "has(object.metadata.uid) && 'owner' in object.metadata.labels",
    ]
    undecided = [
        "has(object.metadata.uid)",
        "!has(object.metadata.uid)",
        "object.metadata.?generation.orValue(0) == 0",
        "object.spec.strategy == {'type': 'RollingUpdate'}",
        "[object.spec].all(s, !has(s.strategy.rollingUpdate))",
        f"{CONTAINERS}.filter(c, c.name == 'app').all(c, has(c.workingDir))",
        "object.metadata.all(key, key != 'uid')",
    ]
    assert_agrees(cluster, named(DEPLOYMENT, "workload"), decided, undecided)


def mutating(name, expression, resources=("deployments",), **spec):
    """A policy and its binding, for objects with the label NAME."""
    form, field = (
        ("JSONPatch", "jsonPatch") if "JSONPatch" in expression else ("ApplyConfiguration", "applyConfiguration")
    )
    spec |= {
        "matchConstraints": {"resourceRules": [ANY_WRITE | {"resources": list(resources)}]},
        "mutations": [{"patchType": form, field: {"expression": expression}}],
        "reinvocationPolicy": "Never",
    }
    match = {"objectSelector": {"matchExpressions": [{"key": name, "operator": "Exists"}]}}
    return [
        manifest(MUTATING, "MutatingAdmissionPolicy", name, spec=spec),
        manifest(MUTATING, "MutatingAdmissionPolicyBinding", name, spec={"policyName": name, "matchResources": match}),
    ]


def in_pod(fields):
    template = f"Object.spec.template{{spec: Object.spec.template.spec{{{fields}}}}}"
    return f"Object{{spec: Object.spec{{template: {template}}}}}"


CONTAINER = "Object.spec.template.spec.containers"
ABOUT = {
    "owner": "'owner' in object.metadata.labels",
    "team": "object.metadata.labels.team == 'shop'",
    "name": "object.metadata.name == 'other'",
    "replicas": "object.spec.replicas > 1",
    "images": f"{CONTAINERS}.all(c, c.image.startsWith('app:'))",
    "pull": f"{CONTAINERS}.all(c, c.imagePullPolicy == 'Always')",
}
MUTATIONS = {
    "label": ("Object{metadata: Object.metadata{labels: {'owner': 'a'}}}", ["owner"]),
    "scale": ("[JSONPatch{op: 'add', path: '/spec/replicas', value: 3}]", ["replicas"]),
    "key": ("[JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('owner'), value: 'a'}]", ["owner"]),
    "any": ("[JSONPatch{op: 'add', path: '/metadata/labels/' + object.kind, value: 'a'}]", ["owner", "team"]),
    "each": (
        in_pod(f"containers: {CONTAINERS}.map(c, {CONTAINER}{{name: c.name, imagePullPolicy: 'Always'}})"),
        ["pull"],
    ),
    "sidecar": (in_pod(f"containers: [{CONTAINER}{{name: 'proxy', image: 'proxy:1'}}]"), ["images", "pull"]),
}


def put_in_force(cluster, made, obj, is_changed):
    for each in made:
        cluster.create(path_of(cluster, each), each)
    path = path_of(cluster, obj)
    wait_for(lambda: (answer := try_write(cluster, path, obj)).is_success and is_changed(answer.json()), "a mutation")


@pytest.mark.parametrize("name", MUTATIONS)
def test_only_what_a_mutating_policy_may_write_is_unknown(cluster, name):
    expression, open_questions = MUTATIONS[name]
    made, obj = mutating(name, expression), named(DEPLOYMENT, name, **{name: "yes"})
    before = try_write(cluster, path_of(cluster, obj), obj).json()
    put_in_force(cluster, made, obj, lambda new: new["spec"] != before["spec"] or len(new["metadata"]["labels"]) > 2)
    decided = [text for topic, text in ABOUT.items() if topic not in open_questions]
    assert_agrees(cluster, obj, decided, [ABOUT[each] for each in open_questions], *made)
    assert None not in our_verdicts(named(DEPLOYMENT), list(ABOUT.values()), *made).values()


def test_a_snapshot_holds_mutating_policies_and_a_schema_waits_for_them(cluster):
    install(cluster, [WIDGET_CRD])
    patch = "[JSONPatch{op: 'add', path: '/spec/size', value: 'small'}]"
    lacks_size = [{"name": "lacks-size", "expression": "!has(object.spec.size)"}]
    made = mutating("sized", patch, ["widgets"], matchConditions=lacks_size)
    spec = {key: value for key, value in WIDGET["spec"].items() if key != "size"}
    obj = named(WIDGET | {"spec": spec}, sized="yes")
    put_in_force(cluster, made, obj, lambda new: new["spec"]["size"] == "small")
    facts = write("cluster.json", gatehouse("snapshot", "--kubeconfig", cluster.kubeconfig).out)

    result = gatehouse("check", write("app.yaml", obj), "--facts", facts)
    assert result.code == 2
    assert '"size" is required, but the MutatingAdmissionPolicy "sized" may change that' in result.out
    huge = obj | {"spec": spec | {"size": "huge"}}
    assert not try_write(cluster, path_of(cluster, huge), huge).is_success
    assert gatehouse("check", write("app.yaml", huge), "--facts", facts).code == 1


def test_the_order_of_a_set_means_nothing(cluster):
    rules = [
        *("self.set == ['a', 'b']", "self.set != ['a', 'b']", "['a', 'b'] == self.set", "self.set == ['a', 'c']"),
        *("self.set == self.list", "self.list == self.set", "self.set[0] == 'b'", "self.set.map(x, x) == ['a', 'b']"),
        *("size(self.set + self.list) == 2", "size(self.list + self.set) == 2", "self.set + ['c'] == ['c', 'a', 'b']"),
        "[self.set].all(each, each == ['a', 'b'])",
    ]
    texts = {"type": "array", "maxItems": 5, "items": {"type": "string", "maxLength": 5}}
    spec = {
        "type": "object",
        "properties": {"set": texts | {"x-kubernetes-list-type": "set"}, "list": texts},
        "x-kubernetes-validations": [{"rule": rule, "message": f"<{index}>"} for index, rule in enumerate(rules)],
    }
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    crd = manifest(WIDGET_CRD["apiVersion"], WIDGET_CRD["kind"], "bags.example.com")
    crd["spec"] = WIDGET_CRD["spec"] | {"names": {"kind": "Bag", "plural": "bags"}, "versions": versions}
    install(cluster, [crd])
    obj = manifest("example.com/v1", "Bag", "a", "default", spec={"set": ["b", "a"], "list": ["a", "b"]})
    theirs = try_write(cluster, collection(crd, obj), obj).json()["message"]
    ours = str(schema_verdict(ApiServer(Holdings([crd])), Change.of(obj))[1])
    broken = [[rule for index, rule in enumerate(rules) if f"<{index}>" in said] for said in (ours, theirs)]
    assert broken[0] == broken[1] != []


def test_what_is_too_costly_for_a_cluster_ends_and_does_not_pass(cluster):
    expression = "'aaaaaaaaaa'" + ".replace('a', 'aaaaaaaaaa')" * 9 + ".size() > 0"
    obj = named(manifest("v1", "ConfigMap", ""), "costly")
    only = {"resourceRules": [ANY_WRITE | {"resourceNames": ["costly"]}]}
    enforce(cluster, [policy("costly", expression), binding("costly", matchResources=only)])
    assert "cost" in try_write(cluster, path_of(cluster, obj), obj).json()["message"].rpartition("error")[2]
    assert our_verdicts(obj, [expression]) == {expression: None}
