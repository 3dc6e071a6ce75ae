import pytest

from tests.packs.external_secrets.objects import (
    GENERATOR,
    cluster_external_secret,
    cluster_store,
    external_secret,
    item,
    judge,
    namespace,
    store,
)
from webhook.engine.settings import Settings
from webhook.runtime.engines import build_engine

CLUSTER_WIDE = {"name": "vault", "kind": "ClusterSecretStore"}
GOLD = {"namespaceSelector": {"matchLabels": {"tier": "gold"}}}
ABSENT = 'does not exist in namespace "otter"'


def warning(kind, fault, remedy, path="spec.secretStoreRef"):
    return [f'warn [eso.flood-gate] {path}: {kind} "vault" {fault}, so nothing is synced; {remedy}']


@pytest.mark.parametrize(
    ("held", "fault", "remedy", "said_of_files"),
    [
        (store(namespace="heron"), ABSENT, "create it, or correct the name", False),
        (cluster_store(), ABSENT, "set kind: ClusterSecretStore to use the ClusterSecretStore of that name", False),
        (
            store(ready=None),
            "has no Ready condition",
            "wait for it, or check that an operator handles its spec.controller",
            False,
        ),
        (store(ready="False"), "is not Ready", "fix what its Ready condition and its Events report", True),
        (store(ready="Unknown"), "is not Ready", "fix what its Ready condition and its Events report", True),
    ],
)
def test_a_store_that_cannot_be_used_is_reported_once(held, fault, remedy, said_of_files):
    obj, expected = external_secret(data=[item("a"), item("b")]), warning("SecretStore", fault, remedy)
    assert judge.admit(obj, cluster=[held]) == expected
    assert judge.admit(obj, cluster=[held], complete=False) == (expected if said_of_files else [])
    assert judge.admit(obj, cluster=[held, store()]) == []


def test_only_the_stores_that_items_read_through_count():
    obj = external_secret(data=[item(sourceRef={"storeRef": CLUSTER_WIDE})], dataFrom=[{"sourceRef": GENERATOR}])
    assert judge.admit(obj, cluster=[cluster_store()]) == []
    remedy = "set kind: SecretStore to use the SecretStore of that name"
    assert judge.admit(obj, cluster=[store()]) == warning(
        "ClusterSecretStore", "does not exist", remedy, "spec.data[0].sourceRef.storeRef"
    )


@pytest.mark.parametrize(
    ("conditions", "held", "closed"),
    [
        ([{}], [], True),
        ([{"namespaces": ["heron"]}], [], True),
        ([{"namespaces": ["heron"]}, {"namespaces": ["otter"]}], [], False),
        ([{"namespaceRegexes": ["^tte"]}], [], True),
        ([{"namespaceRegexes": ["^x", "tte"]}], [], False),
        ([{"namespaceRegexes": ["("]}], [], False),
        ([GOLD], [namespace(tier="iron")], True),
        ([GOLD | {"namespaces": ["heron"]}], [namespace(tier="gold")], False),
        ([GOLD], [], False),
        ([{"namespaceSelector": {}}], [namespace()], False),
        ([{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "otter"}}}], [namespace()], False),
    ],
)
def test_a_cluster_store_is_called_closed_only_when_that_is_certain(conditions, held, closed):
    said = judge.admit(external_secret(secretStoreRef=CLUSTER_WIDE), cluster=[cluster_store(*conditions), *held])
    fault = ("ClusterSecretStore", 'is closed to namespace "otter"', "add the namespace to its spec.conditions")
    assert said == (warning(*fault) if closed else [])


def test_a_cluster_external_secret_is_judged_on_what_needs_no_namespace():
    obj = cluster_external_secret(secretStoreRef=CLUSTER_WIDE)
    assert judge.admit(cluster_external_secret()) == judge.admit(obj, cluster=[cluster_store({}), namespace()]) == []
    assert judge.admit(obj) == warning(
        "ClusterSecretStore",
        "does not exist",
        "create it, or correct the name",
        "spec.externalSecretSpec.secretStoreRef",
    )


def test_without_the_flood_gate_the_rule_stays_off_under_a_glob():
    modes = build_engine(Settings(mode=("*=warn",), enable_flood_gate=False)).modes
    assert (modes["eso.flood-gate"], modes["eso.data"]) == ("off", "warn")
