"""Pushes, fan-out, restarts and rest of `gatehouse sync secrets`, on the project's own CRDs and a real Vault."""

import json
import threading

import pytest

from tests.support.installation import NAMESPACE
from tests.support.proxy import Proxy
from tests.support.secret_sync import MARKED, NAME, OWN_CRDS, World, encoded, fake, item, pushing
from tests.support.stories import wait_for_rounds
from tools.processes import wait_for
from tools.replica import Replica

FIRST, SECOND = f"{MARKED}-1", f"{MARKED}-2"


@pytest.fixture(scope="module")
def world(cluster, vault):
    return World(cluster, vault, [OWN_CRDS], **{"enable-cluster-external-secret-reconciler": True})


@pytest.fixture
def team(world):
    return world.team()


class TestWithOneProcess:
    @pytest.fixture(scope="class", autouse=True)
    @staticmethod
    def sync(world):
        with world.start() as sync:
            yield
            shown = world.shown(sync)
            assert "Errored" in shown and MARKED not in shown and encoded(MARKED) not in shown
            assert f'serviceaccount:{NAMESPACE}:{NAME}\\" cannot' not in shown and "fault in Gatehouse" not in shown

    def test_a_push_its_changes_and_its_deletion(self, team, vault):
        team.vault_store()
        team.secret("source", user="otter", password=FIRST)
        items = pushing("user", "pushed", "user"), pushing("password", "pushed", "password"), pushing("", "whole")
        team.push_secret("push", *items, deletionPolicy="Delete")
        team.until("push", "Synced", "PushSecret")
        assert vault.get("pushed") == vault.get("whole") == {"user": "otter", "password": FIRST}

        team.patch("Secret", "source", data={"password": encoded(SECOND)})
        team.refresh("push", "PushSecret")
        assert vault.get("pushed")["password"] == SECOND

        team.patch("PushSecret", "push", spec={"data": items[:1]})
        wait_for(lambda: (vault.get("pushed"), vault.get("whole")) == ({"user": "otter"}, None), "the rest to go")

        # As when the namespace is deleted: the store waits for the push that needs it.
        wait_for(lambda: team.get("SecretStore", "store")["metadata"].get("finalizers"), "the store to be held")
        team.cluster.delete(team.path("SecretStore", "store"))
        team.remove("PushSecret", "push")
        assert vault.get("pushed") is None
        team.remove("SecretStore", "store")

    def test_a_push_to_version_1_marks_its_secret_among_the_data(self, team, vault):
        team.vault_store(path="kv", version="v1")
        team.secret("source", password=FIRST)
        team.push_secret("push", pushing("password", "pushed", "password"), deletionPolicy="Delete")
        team.until("push", "Synced", "PushSecret")
        mark = {"custom_metadata": {"managed-by": "external-secrets"}}
        assert vault.api.get("kv/pushed").json()["data"] == {"password": FIRST} | mark
        team.remove("Secret", "source")
        team.patch("PushSecret", "push", metadata={"annotations": {"force-sync": "now"}})
        team.until("push", "SourceDeleted", "PushSecret")
        assert vault.api.get("kv/pushed").status_code == 404

    @pytest.mark.parametrize("policy", ["Replace", "IfNotExists"])
    def test_what_another_wrote_is_neither_replaced_nor_deleted(self, team, vault, policy):
        vault.put(team.name, password=FIRST)
        team.vault_store()
        team.secret("source", password=SECOND)
        team.push_secret(
            "push", pushing("password", team.name, "password"), deletionPolicy="Delete", updatePolicy=policy
        )
        if policy == "Replace":
            team.until_it_fails("push", "lacks the metadata managed-by", "PushSecret")
        else:
            team.until("push", "Synced", "PushSecret")
        team.remove("PushSecret", "push")
        assert vault.get(team.name) == {"password": FIRST}

    def test_a_push_to_a_cluster_takes_back_only_its_own_keys(self, world, team, cluster):
        remote = world.team()
        remote.secret("copy", theirs="x")
        config = json.loads(cluster.kubeconfig.read_text())
        authority = {"certificate-authority-data": encoded(cluster.ca_file.read_text())}
        config["clusters"][0]["cluster"] = {"server": cluster.url} | authority
        team.secret("remote", config=json.dumps(config))
        team.store({"kubernetes": {"authRef": {"name": "remote", "key": "config"}, "remoteNamespace": remote.name}})
        team.secret("source", password=FIRST)
        team.push_secret("push", pushing("password", "copy", "ours"), pushing("", "whole"), deletionPolicy="Delete")
        team.until("push", "Synced", "PushSecret")
        assert (remote.data("copy"), remote.data("whole")) == ({"theirs": "x", "ours": FIRST}, {"password": FIRST})
        team.remove("PushSecret", "push")
        assert (remote.data("copy"), remote.data("whole")) == ({"theirs": "x"}, None)

    def test_fan_out_follows_the_namespaces_and_leaves_anothers_object_alone(self, world):
        early, taken, late = world.team(fan="out"), world.team(fan="out"), world.team()
        kind, reference = "ClusterExternalSecret", {"kind": "ClusterSecretStore", "name": "shared"}
        early.store(fake(a="1", b="2"), "shared", "ClusterSecretStore")
        taken.external_secret("app", item("theirs", "b"), secretStoreRef=reference)
        spec = {"secretStoreRef": reference, "data": [item("a", "a")]}
        early.create(
            kind, "app", spec={"namespaceSelectors": [{"matchLabels": {"fan": "out"}}], "externalSecretSpec": spec}
        )
        early.until_data("app", {"a": "1"})
        status = wait_for(lambda: early.get(kind, "app").get("status"), "a status")
        assert status["provisionedNamespaces"] == [early.name] and status["conditions"][0]["status"] == "False"
        assert [each["namespace"] for each in status["failedNamespaces"]] == [taken.name]

        for team, label in ((late, "out"), (early, None), (taken, None)):
            world.cluster.patch(f"/api/v1/namespaces/{team.name}", {"metadata": {"labels": {"fan": label}}})
        late.until_data("app", {"a": "1"})
        wait_for(lambda: early.get("ExternalSecret", "app") is None, "the child to go")
        early.patch(kind, "app", spec={"externalSecretSpec": {"data": [item("a", "b")]}})
        late.until_data("app", {"a": "2"})
        wait_for(lambda: early.ready("app", kind)["status"] == "True", "all namespaces to be provisioned")

        early.remove(kind, "app")
        assert late.get("ExternalSecret", "app") is None and taken.data("app") == {"theirs": "2"}


def test_a_store_gets_neither_our_token_nor_another_namespaces_with_the_rules_off(world, team, vault):
    other, own = world.team(), {"name": NAME, "namespace": NAMESPACE}
    other.secret("vault", token=vault.token)
    with Proxy([vault.port]) as server, world.start("--mode=*=off"):
        foreign = {"tokenSecretRef": {"name": "vault", "key": "token", "namespace": other.name}}
        team.vault_store("foreign", server=server.url, auth=foreign)
        team.until_it_fails("foreign", "reads from its own namespace alone", "SecretStore")
        team.vault_store("implicit", server=server.url, auth={"kubernetes": {"role": "a"}})
        team.until_it_fails("implicit", "own token is never sent", "SecretStore")
        named = {"server": server.url, "auth": {"kubernetes": {"role": "a", "serviceAccountRef": own}}}
        team.store({"vault": named}, "named", "ClusterSecretStore")
        team.until_it_fails("named", "own service account is never used", "ClusterSecretStore")
        assert server.requests == []
        for kind, name in (("SecretStore", "foreign"), ("SecretStore", "implicit"), ("ClusterSecretStore", "named")):
            team.remove(kind, name)


def test_without_the_flood_gate_a_store_need_not_be_ready(world, team):
    with world.start("--no-enable-flood-gate"):
        team.store({"fake": fake(a="1")["fake"] | {"validationResult": 2}})
        team.until_it_fails("store", "fails the probe", "SecretStore")
        team.external_secret("app", item("a", "a"))
        team.until_data("app", {"a": "1"})
        team.remove("SecretStore", "store")


@pytest.mark.parametrize(
    ("flags", "reads"),
    [
        ([], {"vault"}),
        (["--no-enable-managed-secrets-caching"], {"vault", "app"}),
        (["--enable-secrets-caching"], set()),
    ],
    ids=["managed", "none", "all"],
)
def test_at_rest_it_writes_nothing_and_reads_what_it_does_not_cache(world, team, vault, flags, reads):
    vault.put("rest", a=FIRST)
    confined = (f"--namespace={team.name}", "--no-enable-cluster-store-reconciler", "--requeue-interval=1s", *flags)
    with Proxy.before(world.cluster) as api, Proxy([vault.port]) as store, world.start(*confined, via=api) as sync:
        team.vault_store(server=store.url)
        team.external_secret("app", item("a", "rest", "a"))
        team.push_secret("push", pushing("token", team.name, "a"), source="vault", deletionPolicy="Delete")
        team.until("app", "SecretSynced")
        team.until("push", "Synced", "PushSecret")
        wait_for(lambda: team.get("SecretStore", "store")["metadata"].get("finalizers"), "the store to be held")
        wait_for_rounds(sync, "ExternalSecret", 2)
        for proxy in (api, store):
            proxy.requests.clear()
        wait_for_rounds(sync, "ExternalSecret", 2)
        assert api.writes == store.writes == []
        paths = [each.path.partition("?")[0] for each in api.requests if "/secrets/" in each.path]
        assert {path.rpartition("/")[2] for path in paths} == reads
        team.remove("PushSecret", "push")
        team.remove("SecretStore", "store")


def test_a_kill_after_any_write_loses_nothing_and_leaves_nothing(world, team, vault):
    vault.put("killed", a=FIRST)
    confined = (f"--namespace={team.name}", "--no-enable-cluster-store-reconciler", "--concurrent=1")
    running, was_killed = [], threading.Event()

    def is_a_step(request):
        return request.writes and "/events" not in request.path

    def kill(request):
        if is_a_step(request):
            running[-1].kill()
            was_killed.set()

    def run_until(is_done):
        """Each process dies when its first write has been made, before it hears of that."""
        for kills in range(30):
            if is_done():
                return kills
            was_killed.clear()
            running.append(world.start(*confined, via=api))
            try:
                wait_for(lambda: was_killed.is_set() or is_done(), "a write")
            finally:
                running[-1].kill()
            if vault.get(team.name):
                assert team.get("PushSecret", "push")["status"]["syncedPushSecrets"]
        pytest.fail("it makes no progress")

    with Proxy.before(world.cluster) as api, Proxy([vault.port]) as store:
        api.answered = store.answered = kill
        team.vault_store(server=store.url)
        team.external_secret("source", item("a", "killed", "a"), target={"deletionPolicy": "Delete"})
        assert run_until(lambda: team.ready("source").get("status") == "True") >= 3
        team.push_secret("push", pushing("a", team.name, "a"), deletionPolicy="Delete")
        assert run_until(lambda: team.ready("push", "PushSecret").get("status") == "True") >= 4
        assert team.data("source") == vault.get(team.name) == {"a": FIRST}

        doomed = [("PushSecret", "push"), ("ExternalSecret", "source"), ("SecretStore", "store")]
        for each in doomed:
            team.cluster.delete(team.path(*each))
        assert run_until(lambda: not any(team.get(*each) for each in doomed)) >= 2
        assert team.data("source") is None and vault.api.get(f"secret/metadata/{team.name}").status_code == 404


def test_admission_refuses_what_the_sync_would_not_act_on(world, team, cluster):
    with Replica(cluster.folder, f"--kubeconfig={cluster.kubeconfig}") as webhook:
        webhook.register(cluster)
        with pytest.raises(RuntimeError, match=r"403.*\[eso.unsupported\] spec.target.deletionPolcy"):
            team.external_secret("typo", item("a", "a"), target={"deletionPolcy": "Delete"})
        with pytest.raises(RuntimeError, match=r"403.*\[eso.unsupported\] spec.provider.gcpsm"):
            team.store({"gcpsm": {"projectID": "shop-prod"}})
        team.external_secret("sound", item("a", "a"), target={"deletionPolicy": "Merge"})
        cluster.kubectl("delete", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "--all")
