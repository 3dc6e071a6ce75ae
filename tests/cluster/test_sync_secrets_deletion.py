"""Nothing that is wanted is deleted, and nothing hangs in deletion. On upstream's CRDs where those are at hand."""

import json

import pytest

from tests.support.installation import NAMESPACE
from tests.support.proxy import Proxy
from tests.support.secret_sync import MARKED, NAME, OWN_CRDS, World, encoded, fake, item, pushing
from tools.processes import free_port, wait_for

OURS, OPERATOR = "gatehouse.internal/sync-secrets", "externalsecrets.external-secrets.io"
DATA = {"a": f"{MARKED}-a", "b": f"{MARKED}-b"}
MARK = {"managed-by": "external-secrets"}


@pytest.fixture(scope="module")
def world(cluster, vault, upstream_if_any):
    crds = sorted((upstream_if_any / "external-secrets/crds").iterdir()) if upstream_if_any else [OWN_CRDS]
    world = World(cluster, vault, crds, **{"enable-cluster-external-secret-reconciler": True})
    vault.write("sys/mounts/apart", type="kv", options={"version": "2"})
    with world.start() as world.sync:
        yield world
        shown = world.shown(world.sync)
        assert MARKED not in shown and "fault in Gatehouse" not in shown and "Traceback" not in shown
        assert f'serviceaccount:{NAMESPACE}:{NAME}\\" cannot' not in shown


def pushing_team(world, **store):
    team = world.team()
    team.vault_store(**store)
    team.secret("source", **DATA)
    return team


@pytest.fixture
def team(world):
    return pushing_team(world)


def push(team, name, key, property_="", **spec):
    team.push_secret(name, pushing(property_, key, property_), **{"deletionPolicy": "Delete", **spec})
    team.until(name, "Synced", "PushSecret")


def change(team, name, **spec):
    team.patch("PushSecret", name, spec=spec)
    generation = team.get("PushSecret", name)["metadata"]["generation"]

    def version():
        return team.get("PushSecret", name)["status"].get("syncedResourceVersion", "")

    wait_for(lambda: version().startswith(f"{generation}-"), "the change to be synced")


def metadata_of(vault, key, mount="secret"):
    return vault.api.get(f"{mount}/metadata/{key}").json().get("data")


def left_by(team):
    selector = f"reason=LeftInStore,involvedObject.namespace={team.name}"
    return "\n".join(each["message"] for each in team.cluster.get(f"/api/v1/events?fieldSelector={selector}")["items"])


def as_the_last_release_wrote(team, name):
    def written():
        obj = team.get("PushSecret", name)
        for items in obj["status"]["syncedPushSecrets"].values():
            for each in items.values():
                del each["metadata"]
        return team.cluster.api.put(team.path("PushSecret", name) + "/status", json=obj).is_success

    wait_for(written, "a status write without a conflict")


@pytest.mark.parametrize("policy", ["Replace", "IfNotExists"])
@pytest.mark.parametrize("is_old", [False, True], ids=["today", "last release"])
def test_a_move_to_another_way_to_the_same_secret_keeps_it_and_still_deletes_it_in_the_end(team, vault, policy, is_old):
    with Proxy([vault.port]) as door:
        team.vault_store("other", server=door.url, path=None)
        push(team, "push", team.name, updatePolicy=policy)
        if is_old:
            as_the_last_release_wrote(team, "push")
        before = metadata_of(vault, team.name)
        change(team, "push", secretStoreRefs=[{"name": "other"}], data=[pushing("", f"secret/data/{team.name}")])
        assert metadata_of(vault, team.name) == before
        team.remove("PushSecret", "push")
        assert metadata_of(vault, team.name) is None and not left_by(team)


@pytest.mark.parametrize("is_old", [False, True], ids=["today", "last release"])
def test_a_secret_goes_with_the_last_that_wants_it_and_a_namesake_on_another_mount_is_no_claim(
    world, team, vault, is_old
):
    heir, namesake = pushing_team(world), pushing_team(world, path="apart")
    for each in (team, heir, namesake):
        push(each, "push", team.name)
        if is_old:
            as_the_last_release_wrote(each, "push")
    before = metadata_of(vault, team.name)
    team.remove("PushSecret", "push")
    assert metadata_of(vault, team.name) == before
    heir.remove("PushSecret", "push")
    assert metadata_of(vault, team.name) is None and metadata_of(vault, team.name, "apart")


def test_a_change_from_the_whole_secret_to_a_property_keeps_its_history(team, vault):
    push(team, "push", team.name)
    change(team, "push", data=[pushing("a", team.name, "a")])
    assert vault.get(team.name) == {"a": DATA["a"]}
    assert vault.api.get(f"secret/data/{team.name}?version=1").json()["data"]["data"] == DATA


@pytest.mark.parametrize("store", ["missing", "theirs"])
def test_in_doubt_it_is_left_and_that_is_said(team, vault, store):
    team.store({"vault": {"server": vault.url, "path": "secret"}}, "theirs", controller="other")
    push(team, "push", team.name)
    team.push_secret("rival", pushing("", team.name), store=store)
    team.remove("PushSecret", "push")
    assert vault.get(team.name) == DATA
    assert f'"{team.name}" in SecretStore/store was left: a PushSecret has a like key' in left_by(team)


def test_a_store_that_was_pointed_elsewhere_deletes_nothing_there(team, vault):
    push(team, "push", team.name)
    vault.write(f"apart/metadata/{team.name}", custom_metadata=MARK)
    vault.write(f"apart/data/{team.name}", data={"of": "another cluster"})
    team.patch("SecretStore", "store", spec={"provider": {"vault": {"path": "apart"}}})
    team.pass_a_probe()
    team.remove("PushSecret", "push")
    assert metadata_of(vault, team.name, "apart") and "leads to another server or path now" in left_by(team)


def test_a_push_that_comes_during_a_deletion_is_not_lost(world, vault):
    with Proxy([vault.port]) as door:
        old, new = pushing_team(world, server=door.url), pushing_team(world)
        push(old, "push", old.name)
        door.requests.clear()
        door.hold = lambda request: request.path == f"/v1/secret/data/{old.name}"
        old.cluster.delete(old.path("PushSecret", "push"))
        wait_for(lambda: any(map(door.hold, door.requests)), "the deletion to have looked for claims")
        new.push_secret("push", pushing("", old.name))
        push(new, "later", new.name)
        door.hold = lambda request: False
        old.remove("PushSecret", "push")
        new.until("push", "Synced", "PushSecret")
        assert vault.get(old.name) == DATA


def test_a_secret_in_a_cluster_is_known_under_another_address_and_one_that_another_made_stays(world, team, cluster):
    remote = world.team()
    remote.create("Secret", "made", {"labels": {"by": "another"}})
    team.secret("remote", token=cluster.token)
    auth = {"token": {"bearerToken": {"name": "remote", "key": "token"}}}
    with Proxy([cluster.port]) as door:
        for name, port in (("near", cluster.port), ("far", door.port)):
            server = {"url": f"https://127.0.0.1:{port}", "caBundle": encoded(cluster.ca_file.read_text())}
            team.store({"kubernetes": {"server": server, "auth": auth, "remoteNamespace": remote.name}}, name)
        items = pushing("", "copy"), pushing("a", "made", "a")
        team.push_secret("push", *items, store="near", deletionPolicy="Delete", updatePolicy="IfNotExists")
        team.until("push", "Synced", "PushSecret")
        before = remote.get("Secret", "copy")
        change(team, "push", secretStoreRefs=[{"name": "far"}])
        assert remote.get("Secret", "copy") == before
        team.remove("PushSecret", "push")
    assert (remote.data("copy"), remote.data("made")) == (None, {})


def test_a_push_keeps_metadata_that_is_not_ours(team, vault):
    vault.write(f"secret/metadata/{team.name}", custom_metadata={"owner": "shop"}, max_versions=3)
    push(team, "push", team.name)
    stored = metadata_of(vault, team.name)
    assert (stored["custom_metadata"], stored["max_versions"]) == ({"owner": "shop"} | MARK, 3)

    vault.write(f"kv/{team.name}", custom_metadata={"owner": "shop"} | MARK)
    team.vault_store("old", path="kv", version="v1")
    push(team, "old", team.name, store="old")
    assert vault.api.get(f"kv/{team.name}").json()["data"] == DATA | {"custom_metadata": {"owner": "shop"} | MARK}


def test_the_operators_finalizers_are_finished_on_objects_of_our_class_alone(team, vault):
    held = {"finalizers": [f"{OPERATOR}/externalsecret-cleanup"]}
    team.store(fake(a="1"), "fake")
    team.store(fake(a="1"), "theirs", controller="")
    team.external_secret("ours", item("a", "a"), store="fake", metadata=held)
    team.external_secret("broken", store="fake", metadata=held)
    team.external_secret("theirs", item("a", "a"), store="theirs", metadata=held)
    team.patch("SecretStore", "store", metadata={"finalizers": ["secretstore.externalsecrets.io/finalizer"]})
    push(team, "push", team.name, metadata={"finalizers": ["pushsecret.externalsecrets.io/finalizer"]})
    wait_for(lambda: all(OURS in team.finalizers("ExternalSecret", each) for each in ("ours", "broken")), "our mark")

    # As when the namespace is deleted, the stores go first.
    team.remove("SecretStore", "fake")
    team.cluster.delete(team.path("SecretStore", "store"))
    team.cluster.delete(team.path("ExternalSecret", "theirs"))
    for each in (("ExternalSecret", "ours"), ("ExternalSecret", "broken"), ("PushSecret", "push")):
        team.remove(*each)
    team.remove("SecretStore", "store")
    assert vault.get(team.name) is None and team.finalizers("ExternalSecret", "theirs") == held["finalizers"]


def test_the_operators_finalizers_of_a_fan_out_come_off(team, cluster):
    namespace, kind = f"/api/v1/namespaces/{team.name}", "ClusterExternalSecret"
    spec = {"externalSecretSpec": {"secretStoreRef": {"name": "store"}, "data": [item("a", "a")]}}
    team.create(kind, "app", {"finalizers": [f"{OPERATOR}/clusterexternalsecret-cleanup"]}, spec=spec)
    finalizers = [f"{OPERATOR}/ces-app", "example.com/other", f"{OPERATOR}/ces-long-gone"]
    cluster.patch(namespace, {"metadata": {"finalizers": finalizers}})
    wait_for(lambda: cluster.get(namespace)["metadata"]["finalizers"] == ["example.com/other"], "them to come off")
    team.remove(kind, "app")


def held_objects(team):
    push(team, "push", team.name)
    team.external_secret("app", item("a", team.name, "a"), target={"deletionPolicy": "Delete"})
    objects = [("PushSecret", "push"), ("ExternalSecret", "app"), ("SecretStore", "store")]
    wait_for(lambda: all(team.finalizers(*each) for each in objects), "all to be held")
    return objects


@pytest.mark.parametrize("controller", ["", "other"])
def test_our_finalizer_comes_off_when_a_store_changes_class(team, vault, controller):
    objects = held_objects(team)
    team.patch("SecretStore", "store", spec={"controller": controller})
    wait_for(lambda: not any(team.finalizers(*each) for each in objects), "all to be let go")
    assert vault.get(team.name) == DATA and team.get("PushSecret", "push")["status"]["syncedPushSecrets"]


def test_a_finalizer_of_the_last_release_comes_off_too(team):
    team.store(fake(a="1"), "theirs", controller="other")
    team.push_secret("push", pushing("", "a"), store="theirs", metadata={"finalizers": [OURS]}, deletionPolicy="Delete")
    wait_for(lambda: not team.finalizers("PushSecret", "push"), "it to be let go")

    # One that comes back may be another Gatehouse's, until the object is deleted.
    team.patch(
        "PushSecret", "push", metadata={"finalizers": [OURS], "annotations": {"gatehouse.internal/keep": "true"}}
    )
    team.pass_a_probe()
    assert team.finalizers("PushSecret", "push") == [OURS]
    team.remove("PushSecret", "push")


def test_another_gatehouse_takes_over_and_keeps_its_finalizer(world, team, vault):
    objects = held_objects(team)
    with world.start("--controller-class=second", "--no-enable-cluster-external-secret-reconciler"):
        team.patch("SecretStore", "store", spec={"controller": "second"})
        wait_for(
            lambda: all("gatehouse/second" in json.dumps(team.get(*each)["metadata"]) for each in objects), "its marks"
        )
        team.pass_a_probe()
        team.remove("PushSecret", "push")
        assert vault.get(team.name) is None


def test_a_namespace_goes_although_its_token_went_first(world, team, vault, cluster):
    push(team, "push", team.name)
    team.remove("Secret", "vault")
    cluster.delete(team.path("PushSecret", "push"))
    team.until_it_fails("push", "could not be deleted", "PushSecret")

    cluster.delete(f"/api/v1/namespaces/{team.name}")
    team.remove("SecretStore", "store")
    team.remove("PushSecret", "push")
    assert vault.get(team.name) == DATA
    assert f'"{team.name}" in SecretStore/store was left' in left_by(team) and '"vault"' in left_by(team)
    assert any("left in the store" in line and team.name in line for line in world.sync.log.read_text().splitlines())


def test_a_dead_store_keeps_a_push_from_no_other(team, vault):
    team.vault_store("dead", server=f"http://127.0.0.1:{free_port()}")
    team.push_secret("push", pushing("", team.name), secretStoreRefs=[{"name": "dead"}, {"name": "store"}])
    team.until_it_fails("push", "cannot be reached", "PushSecret")
    assert vault.get(team.name) == DATA


def test_what_is_pushed_to_a_fake_store_can_be_read_from_it(team):
    team.store(fake(a="1"), "fake")
    team.secret("own", password="pushed")
    team.push_secret("push", pushing("password", "copy"), source="own", store="fake")
    team.until("push", "Synced", "PushSecret")
    team.external_secret("back", item("password", "copy"), store="fake")
    team.until_data("back", {"password": "pushed"})
