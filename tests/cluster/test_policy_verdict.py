"""`policy` against a real API server, with policies, bindings and objects that are made at random."""

from collections import Counter
from pathlib import Path
from random import Random

import pytest

from tests.support.breakage import WIDGET, WIDGET_CRD, broken, collection, install, schema_of, schema_verdict, try_write
from tests.support.commands import manifest
from tests.support.paths import ROOT
from tests.support.policies import ANY_WRITE, BINDINGS, POLICIES, binding, enforce, policy
from tools.processes import wait_for
from webhook.engine.model import Change
from webhook.engine.world import Holdings
from webhook.packs.kubernetes.apiserver import ApiServer

TRUE_EXPRESSIONS = Path(ROOT, "tests/support/true_expressions.txt").read_text().splitlines()[1:]
SCHEMA = schema_of(WIDGET_CRD, WIDGET)
NAMESPACES = {
    "shop": {"labels": {"stage": "prod", "team": "shop"}, "annotations": {"region": "europe-west1"}},
    "lab": {"labels": {"stage": "dev"}},
    "bare": {},
}
PARAMETERS = [
    ("limits", "shop", {"for": "all"}, {"replicas": "3", "sizes": "small"}),
    ("loose", "shop", {"for": "all"}, {"replicas": "1", "sizes": "small,large"}),
    ("limits", "lab", {}, {"replicas": "many"}),
]
LABELS = [{}, {"team": "shop"}, {"team": "lab", "tier": "gold"}]
SELECTORS = [
    *[{}] * 6,
    {"matchLabels": {"team": "shop"}},
    {"matchExpressions": [{"key": "stage", "operator": "NotIn", "values": ["prod"]}]},
    {"matchExpressions": [{"key": "team", "operator": "Exists"}]},
    {"matchExpressions": [{"key": "tier", "operator": "DoesNotExist"}]},
    {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["lab"]}]},
]
RULES = [
    *[{}] * 6,
    {"apiGroups": ["example.com"], "resources": ["widgets"]},
    {"apiGroups": ["", "rbac.authorization.k8s.io"]},
    {"apiGroups": ["example.com"], "apiVersions": ["v1beta1"], "resources": ["widgets"]},
    {"resources": ["widgets/status", "namespaces"]},
    {"resources": ["*/*"]},
    {"operations": ["UPDATE"]},
    {"operations": ["CREATE", "DELETE"]},
    {"scope": "Cluster"},
    {"scope": "Namespaced"},
    {"resourceNames": ["gear"]},
]
VARIABLES = [
    {"name": "labels", "expression": "object.metadata.labels"},
    {"name": "team", "expression": "variables.labels.?team.orValue('nobody')"},
    {"name": "unread", "expression": "object.metadata.labels.absent"},
]
CONDITIONS = [
    "true",
    "false",
    "object.metadata.labels.team == 'shop'",
    "has(object.metadata.annotations)",
    "request.operation == 'CREATE'",
    "request.kind.kind != 'ConfigMap'",
    "request.resource.resource in ['widgets', 'namespaces']",
    "request.?namespace.orValue('') == 'shop'",
    "oldObject == null || oldObject.metadata.labels == object.metadata.labels",
    "object.kind != 'Widget' || object.spec.size == 'small'",
    "object.kind != 'Widget' || object.spec.owner.size() > 3",
    "object.kind != 'Widget' || object.spec.limits['max-replicas'] == 5 && !object.spec.enabled",
    "object.?spec.?ports.orValue([]).all(p, p.protocol == 'TCP' || p.port == 80)",
    "object.?spec.?replicas.orValue(0) >= oldObject.?spec.?replicas.orValue(0)",
    "object.apiVersion.endsWith('/v1')",
]
CHECKS = [
    *CONDITIONS,
    "variables.team == 'shop'",
    "has(variables.team) && has(variables.labels.tier)",
    "variables.team != 'lab' || variables.unread == 'a'",
    "namespaceObject.metadata.labels.stage == 'prod'",
    "namespaceObject == null || namespaceObject.metadata.?labels.?team.orValue('shop') == variables.team",
    "namespaceObject.?metadata.?annotations.?region == object.?spec.?region",
]
WITH_PARAMETERS = [
    "object.?spec.?replicas.orValue(0) <= int(params.data.replicas)",
    "object.?spec.?size.orValue('small') in params.data.sizes.split(',')",
    "params == null || params.metadata.name == 'limits'",
]
MESSAGES = [
    {},
    {"message": "as written"},
    {"message": "instead", "messageExpression": "'not for ' + string(object.metadata.labels.team)"},
]
REFERENCES = [
    {"name": "limits"},
    {"name": "limits", "namespace": "shop"},
    {"name": "absent", "namespace": "shop"},
    {"selector": {"matchLabels": {"for": "all"}}},
    {"selector": {"matchLabels": {"for": "all"}}, "namespace": "shop"},
]


@pytest.fixture(scope="module")
def world(cluster):
    """The objects that policies may read."""
    install(cluster, [WIDGET_CRD])
    namespaces = [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, **metadata}}
        for name, metadata in {**NAMESPACES, "default": {}}.items()
    ]
    parameters = [
        labelled(manifest("v1", "ConfigMap", name, namespace, data=data), labels)
        for name, namespace, labels, data in PARAMETERS
    ]
    for obj in [*namespaces[:-1], *parameters]:
        cluster.create(path_of(obj), obj)
    return [WIDGET_CRD, *namespaces, *parameters]


def labelled(obj, labels):
    return obj | {"metadata": obj["metadata"] | {"labels": labels}}


def path_of(obj):
    namespace = obj["metadata"].get("namespace")
    return {
        "Namespace": "/api/v1/namespaces",
        "ClusterRole": "/apis/rbac.authorization.k8s.io/v1/clusterroles",
        "ConfigMap": f"/api/v1/namespaces/{namespace}/configmaps",
    }.get(obj["kind"]) or collection(WIDGET_CRD, obj, namespace)


def some_match(random):
    match = {"resourceRules": [ANY_WRITE | random.choice(RULES)]}
    if random.random() < 0.15:
        match["excludeResourceRules"] = [ANY_WRITE | random.choice(RULES)]
    selectors = {"namespaceSelector": random.choice(SELECTORS), "objectSelector": random.choice(SELECTORS)}
    return match | selectors | {"matchPolicy": random.choice(["Exact", "Equivalent"])}


def some_policy(name, random):
    """A policy and its binding, which only objects with the label `policy: NAME` meet."""
    has_parameters = random.random() < 0.3
    checks = random.sample(WITH_PARAMETERS if has_parameters else CHECKS, random.choice([1, 1, 2]))
    conditions = random.sample(CONDITIONS, random.choice([0, 0, 1, 2]))
    made = policy(
        name,
        *({"expression": each} | random.choice(MESSAGES) for each in checks),
        matchConstraints=some_match(random),
        matchConditions=[{"name": f"if-{index}", "expression": each} for index, each in enumerate(conditions)],
        variables=VARIABLES,
        failurePolicy=random.choice(["Fail", "Fail", "Ignore"]),
        paramKind={"apiVersion": "v1", "kind": "ConfigMap"} if has_parameters else None,
    )
    match = some_match(random) if random.random() < 0.3 else {}
    match["objectSelector"] = {"matchLabels": {"policy": name}}
    reference = random.choice(REFERENCES) | {"parameterNotFoundAction": random.choice(["Allow", "Deny"])}
    action = random.choice(["Deny", "Deny", "Deny", "Warn", "Warn", "Audit"])
    return [made, binding(name, action, matchResources=match, paramRef=reference if has_parameters else None)]


def some_object(kind, name, namespace, random):
    """One that its schema accepts."""
    if kind == "Widget":
        schemas = ApiServer(Holdings([WIDGET_CRD]))
        made = (
            broken(WIDGET, SCHEMA, random) | {"metadata": {"name": name, "namespace": namespace}} for _ in range(99)
        )
        return next(each for each in made if not schema_verdict(schemas, Change.of(each))[1])
    api_version = "rbac.authorization.k8s.io/v1" if kind == "ClusterRole" else "v1"
    return manifest(api_version, kind, name, namespace if kind == "ConfigMap" else None)


def their_verdict(response):
    assert response.is_success or "ValidatingAdmissionPolicy" in response.text, response.text
    return "denied" if not response.is_success else "warned" if "warning" in response.headers else "admitted"


def our_verdict(findings):
    # Where the cluster ignores an error in silence, we say so.
    heard = [each for each in findings if "which the cluster ignores" not in each.message]
    if any(each.error for each in heard):
        return "not evaluated"
    return "denied" if any(not each.advisory for each in heard) else "warned" if heard else "admitted"


def compare(cluster, world, random, *, policies, writes):
    kinds = ["Widget", "Widget", "Widget", "ConfigMap", "Namespace", "ClusterRole"]
    names = [f"p{random.getrandbits(40)}" for _ in range(policies)]
    stored = {}
    for kind in dict.fromkeys(kinds):
        for namespace in NAMESPACES:
            obj = labelled(some_object(kind, f"{names[0]}-{namespace}", namespace, random), random.choice(LABELS))
            stored[kind, namespace] = obj, cluster.create(path_of(obj), obj)
    made = {name: some_policy(name, random) for name in names}
    enforce(cluster, [obj for pair in made.values() for obj in pair])
    api_server = ApiServer(Holdings([*world, *(obj for pair in made.values() for obj in pair)], complete=True))

    verdicts, differences = Counter(), []
    for _ in range(writes):
        name, kind, namespace = random.choice(names), random.choice(kinds), random.choice(list(NAMESPACES))
        obj, old = some_object(kind, random.choice(["gear", "cog"]), namespace, random), None
        if random.random() < 0.3:
            obj, old = stored[kind, namespace]
        obj = labelled(obj, random.choice(LABELS) | {"policy": name})
        response = wait_for(lambda obj=obj, old=old: settled(try_write(cluster, path_of(obj), obj, old)), "an answer")
        findings = api_server.policies(Change.of(obj, old))
        theirs, said = their_verdict(response), response.headers.get("warning") or response.json().get("message", "")
        verdicts[theirs] += 1
        words = [each for each in ("as written", "instead", "not for shop", "not for lab") if each in said]
        if our_verdict(findings) != theirs or not all(each in str(findings) for each in words):
            differences.append(f"theirs: {theirs} {said}\nours: {list(map(str, findings))}\n{made[name]}\n{obj}")
    for name in names:
        cluster.delete(f"{BINDINGS}/{name}")
        cluster.delete(f"{POLICIES}/{name}")
    return verdicts, differences


def settled(response):
    """The API server starts to read a kind of parameter only when a policy names it."""
    return "not yet synced" not in response.text and response


def test_random_policies_on_random_writes(cluster, world):
    verdicts, differences = compare(cluster, world, Random(1), policies=80, writes=500)
    assert not differences, "\n".join(differences[:30])
    assert min(verdicts[each] for each in ("admitted", "warned", "denied")) >= 15


def test_kubernetes_functions_give_the_same_values(cluster, world):
    match = {"objectSelector": {"matchLabels": {"policy": "functions"}}}
    written = [each.removeprefix("fails: ") for each in TRUE_EXPRESSIONS]
    failing = [each for each in written if each not in TRUE_EXPRESSIONS]
    last = {"expression": "false", "message": "the end"}
    made = [policy("functions", *written, last), binding("functions", "Warn", matchResources=match)]
    enforce(cluster, made)
    obj = labelled(manifest("v1", "ConfigMap", "probe", "default", data={"size": "5Gi"}), {"policy": "functions"})
    *theirs, end = try_write(cluster, path_of(obj), obj).headers.get_list("warning")
    assert [each for each in theirs if "resulted in error" not in each] == []
    assert len(theirs) == len(failing) and all(map(str.__contains__, theirs, failing)) and "the end" in end
    *ours, end = [each.message for each in ApiServer(Holdings([*world, *made])).policies(Change.of(obj))]
    assert [each.partition(" fails on this object")[0] for each in ours] == [
        f'policy "functions": "{each}"' for each in failing
    ]
    assert end == 'policy "functions": the end'
