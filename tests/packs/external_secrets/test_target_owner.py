import pytest

from tests.packs.external_secrets.objects import external_secret, judge, readiness, store
from webhook.controller.dependencies import Dependencies, RecordingWorld
from webhook.engine.model import Change, Key
from webhook.packs.external_secrets.rules.target_owner import CLAIMS


def stored(name, *, day=1, status=None, namespace="otter", **target):
    metadata = {"creationTimestamp": f"2026-01-0{day}T00:00:00Z", "namespace": namespace}
    return external_secret(name, status=status, metadata=metadata, target={"name": "shared"} | target)


def owned_by(owner, outcome="warn"):
    return [
        f'{outcome} [eso.target-owner] spec.target.name: Secret "shared" is owned by ExternalSecret "{owner}", so this '
        "one cannot write it; choose another target, or move these keys to that ExternalSecret"
    ]


@pytest.mark.parametrize("policy", [None, "Owner", "Orphan", "Merge", "CreateOrMerge", "None"])
def test_every_policy_that_writes_is_refused_by_an_owner(policy):
    obj = external_secret(target={"name": "shared", "creationPolicy": policy})
    assert judge.admit(obj, cluster=[store(), stored("first")]) == ([] if policy == "None" else owned_by("first"))


def test_the_target_defaults_to_the_name():
    assert judge.admit(external_secret("shared"), cluster=[store(), stored("first")]) == owned_by("first")
    assert judge.admit(stored("app"), cluster=[store(), external_secret("shared")]) == owned_by("shared")


@pytest.mark.parametrize(
    "other",
    [
        stored("app"),
        stored("first", namespace="heron"),
        stored("first", creationPolicy="Orphan"),
        stored("first", manifest={"apiVersion": "v1", "kind": "ConfigMap"}),
    ],
    ids=["itself", "another namespace", "not an owner", "another kind"],
)
def test_what_does_not_own_the_target(other):
    assert judge.admit(external_secret(target={"name": "shared"}), cluster=[store(), other]) == []


@pytest.mark.parametrize(
    ("owner", "other"),
    [
        (stored("z", day=1), stored("a", day=2)),
        (stored("a"), stored("z")),
        (stored("z", day=2, status=readiness("True")), stored("a")),
        (stored("z", day=2, status=readiness("False") | {"binding": {"name": "shared"}}), stored("a")),
        (stored("z", day=2), stored("a", creationPolicy="Merge")),
    ],
    ids=["older", "by name", "ready", "wrote it", "the only owner"],
)
def test_of_two_stored_ones_only_the_other_is_blamed(owner, other):
    cluster = [store(), owner, other]
    assert judge.assess(owner, cluster=cluster) == judge.admit(owner, cluster=cluster) == []
    assert judge.assess(other, cluster=cluster) == owned_by(owner["metadata"]["name"], "remark")


def test_age_does_not_help_one_that_moves_to_an_owned_target():
    old = stored("app") | {"spec": external_secret()["spec"]}
    assert judge.admit(stored("app"), old=old, cluster=[store(), old, stored("late", day=2)]) == owned_by("late")


def test_among_files_neither_is_known_to_come_first():
    files = [external_secret(name, target={"name": "shared"}) for name in "az"]
    assert [judge.admit(obj, cluster=files, complete=False) for obj in files] == [owned_by("z"), owned_by("a")]


def test_a_crowd_on_one_target_is_not_read_through():
    crowd = [stored(f"app-{number:02}", day=2) for number in range(30)]
    facts = RecordingWorld(judge.world([store(), *crowd, stored("oldest")]))
    (finding,) = judge.engine.judge(Change.at_rest(crowd[0]), facts).findings
    assert f"remark {finding}" == owned_by("oldest", "remark")[0]

    dependencies, woken = Dependencies(), []
    dependencies.record(Key.of(crowd[0]), facts.reads)
    claims = judge.world([*crowd, stored("oldest")]).stores[CLAIMS]
    for gone, wakes in ((crowd[-1], []), (stored("oldest"), [Key.of(crowd[0])])):
        dependencies.wake_readers(woken.append, claims, Key.of(gone), CLAIMS.keep(gone), None)
        assert woken == wakes
