"""`schema` against a real API server, on objects that are broken at random."""

import copy
from random import Random

import pytest

from tests.support.breakage import (
    TEXTS,
    WIDGET,
    WIDGET_CRD,
    Comparison,
    broken,
    collection,
    install,
    schema_of,
    schema_verdict,
    try_write,
)
from tests.support.paths import ROOT
from tools.controlplane import CRDS
from tools.processes import wait_for
from webhook.engine.model import Change, type_of
from webhook.engine.world import Holdings
from webhook.packs.kubernetes.apiserver import ApiServer
from webhook.repo.reader import read_objects, read_tree

SCHEMA = schema_of(WIDGET_CRD, WIDGET)


@pytest.fixture(scope="module")
def widgets(cluster):
    install(cluster, [WIDGET_CRD])


def assert_agrees(comparison, *, at_least):
    assert not comparison.differences, "\n".join(comparison.differences[:30])
    assert comparison.admitted >= at_least
    assert comparison.refused >= at_least


def updates_of(obj, schema, random, count):
    """An update cannot rename an object."""
    return (broken(obj, schema, random) | {"metadata": obj["metadata"]} for _ in range(count))


def test_creates_of_a_kind_that_uses_every_feature(cluster, widgets):
    comparison, random = Comparison(cluster, ApiServer(Holdings([WIDGET_CRD]))), Random(1)
    for _ in range(500):
        comparison.add(WIDGET_CRD, broken(WIDGET, SCHEMA, random))
    assert_agrees(comparison, at_least=50)


def test_every_format_on_every_text(cluster, widgets):
    api_server, differences = ApiServer(Holdings([WIDGET_CRD])), []
    names = SCHEMA["properties"]["spec"]["properties"]["formats"]["properties"]
    for text in TEXTS:
        obj = WIDGET | {"spec": WIDGET["spec"] | {"formats": dict.fromkeys(names, text)}}
        causes = try_write(cluster, collection(WIDGET_CRD, obj), obj).json()["details"]["causes"]
        theirs = {cause["field"].rpartition(".")[2] for cause in causes} & set(names)
        ours = {finding.path[-1] for finding in schema_verdict(api_server, Change.of(obj))[1]}
        differences += [(text, name, name in ours) for name in ours ^ theirs]
    assert differences == []


def test_updates_meet_the_transition_rules(cluster, widgets):
    obj = WIDGET | {"metadata": {"name": "stored", "namespace": "default"}}
    stored = cluster.create(collection(WIDGET_CRD, obj), obj)
    comparison = Comparison(cluster, ApiServer(Holdings([WIDGET_CRD])))
    for update in updates_of(obj, SCHEMA, Random(2), 250):
        comparison.add(WIDGET_CRD, update, stored)
    assert_agrees(comparison, at_least=50)


def test_an_update_may_keep_the_faults_that_a_looser_crd_let_in(cluster):
    strict = copy.deepcopy(WIDGET_CRD)
    strict["metadata"]["name"], strict["spec"]["group"] = "widgets.old.example.com", "old.example.com"
    loose = copy.deepcopy(strict)
    loose["spec"]["versions"][-1]["schema"] = loose["spec"]["versions"][0]["schema"]
    install(cluster, [loose])
    faults = {
        "size": "huge",
        "step": 7,
        "ratio": 0.25,
        "args": ["much too long"],
        "networkRef": {},
        "tags": ["a", "a"],
    }
    faults["ports"] = [{"port": 0, "protocol": "TCP"}, {"port": 80, "protocol": "TCP", "name": "much too long"}]
    obj = WIDGET | {"apiVersion": "old.example.com/v1", "spec": WIDGET["spec"] | faults}
    path = collection(strict, obj)
    cluster.create(path, obj)
    cluster.patch(f"{CRDS}/{strict['metadata']['name']}", {"spec": strict["spec"]})
    wait_for(lambda: try_write(cluster, path, obj).status_code == 422, "the strict schema was in force")

    comparison, stored = Comparison(cluster, ApiServer(Holdings([strict]))), cluster.get(f"{path}/gear")
    for update in updates_of(obj, SCHEMA, Random(3), 250):
        comparison.add(strict, update, stored)
    assert_agrees(comparison, at_least=50)


def compare_on_samples(cluster, crds, samples, random, *, each):
    install(cluster, crds)
    comparison = Comparison(cluster, ApiServer(Holdings(crds)))
    for crd in crds:
        served = [
            (crd["spec"]["group"], v["name"], crd["spec"]["names"]["kind"])
            for v in crd["spec"]["versions"]
            if v["served"]
        ]
        own = [sample for sample in samples if type_of(sample) in served]
        for sample in random.choices(own, k=each) if own else ():
            sample = sample | {"metadata": {"name": "sample"}}
            comparison.add(crd, broken(sample, schema_of(crd, sample), random))
    for crd in crds:
        cluster.delete(f"{CRDS}/{crd['metadata']['name']}")
    for crd in crds:
        wait_for(lambda crd=crd: not cluster.get(f"{CRDS}/{crd['metadata']['name']}"), "the CRD was gone")
    return comparison


def test_the_projects_own_crds(cluster):
    # The examples have stand-ins for some of the same kinds.
    listed = read_objects([str(ROOT / "examples/crds.yaml"), str(ROOT / "manifests/crds")])
    crds = list({crd["metadata"]["name"]: crd for crd in listed}.values())
    samples = read_objects([str(ROOT / "examples/good"), str(ROOT / "examples/bad")])
    assert_agrees(compare_on_samples(cluster, crds, samples, Random(4), each=50), at_least=50)


def test_upstreams_crds(cluster, upstream):
    random = Random(5)
    files = [*upstream.glob("tailscale/crds/*"), *upstream.glob("external-secrets/crds/*")]
    files += random.sample(sorted(upstream.glob("config-connector/crds/*")), 30)
    crds = read_objects(sorted(map(str, files)))
    samples = [each.object for each in read_tree(sorted(map(str, upstream.glob("*/samples")))).manifests]
    assert_agrees(compare_on_samples(cluster, crds, samples, random, each=25), at_least=50)
