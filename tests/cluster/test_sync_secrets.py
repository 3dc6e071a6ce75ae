"""ExternalSecrets on the real API server and a real Vault. They run on upstream's CRDs where those are at hand."""

import json

import pytest

from tests.support.installation import NAMESPACE
from tests.support.paths import ROOT
from tests.support.proxy import Proxy
from tests.support.secret_sync import CLASS, MARKED, NAME, OWN_CRDS, World, encoded, fake, item
from tools.processes import free_port, wait_for
from webhook.packs.external_secrets.sync import marks

FIRST, SECOND = f"{MARKED}-1", f"{MARKED}-2"


@pytest.fixture(scope="module")
def world(cluster, vault, upstream_if_any):
    crds = sorted((upstream_if_any / "external-secrets/crds").iterdir()) if upstream_if_any else [OWN_CRDS]
    world = World(cluster, vault, crds)
    vault.write("sys/policies/acl/reader", policy='path "secret/*" { capabilities = ["read", "list"] }')
    vault.put("db", user="otter", password=FIRST)
    with world.start("--enable-leader-election") as sync:
        yield world
        shown = world.shown(sync)
        assert "SecretSyncedError" in shown and "UpdateFailed" in shown
        assert MARKED not in shown and encoded(MARKED) not in shown and vault.token not in shown
        assert f'serviceaccount:{NAMESPACE}:{NAME}\\" cannot' not in shown and "fault in Gatehouse" not in shown
        assert sync.terminate() == 0


@pytest.fixture
def team(world):
    return world.team()


def test_the_story_of_a_secret(team, vault):
    vault.put("story", user="otter", password=FIRST)
    team.vault_store()
    team.external_secret("db", item("password", "story", "password"), metadata={"labels": {"app": "shop"}})
    team.until("db", "SecretSynced")
    secret, status = team.get("Secret", "db")["metadata"], team.get("ExternalSecret", "db")["status"]
    assert team.data("db") == {"password": FIRST}
    assert secret["labels"] == {"app": "shop", marks.MANAGED: "true", marks.CREATED_BY: marks.digest(f"{team.name}/db")}
    assert secret["annotations"] == {marks.DATA_HASH: marks.data_hash({"password": FIRST.encode()})}
    assert [(each["kind"], each["controller"]) for each in secret["ownerReferences"]] == [("ExternalSecret", True)]
    assert [each["manager"] for each in secret["managedFields"]] == ["externalsecrets.external-secrets.io/db"]
    assert status["binding"] == {"name": "db"} and status["syncedResourceVersion"].startswith("1-")
    assert team.get("SecretStore", "store")["status"]["capabilities"] == "ReadWrite"

    team.patch("Secret", "db", data={"password": encoded("edited"), "extra": encoded("x")})
    team.until_data("db", {"password": FIRST})
    team.cluster.delete(team.path("Secret", "db"))
    team.until_data("db", {"password": FIRST})

    team.patch("ExternalSecret", "db", spec={"refreshInterval": "1s", "target": {"name": "renamed"}})
    team.until_data("db", None)
    vault.put("story", password=SECOND)
    team.until_data("renamed", {"password": SECOND})
    team.remove("ExternalSecret", "db")


def test_the_example_of_the_docs(team, cluster):
    example = (ROOT / "examples/sync/secrets.yaml").read_text().replace("controller: gatehouse", f"controller: {CLASS}")
    cluster.kubectl("-n", team.name, "apply", "-f", "-", stdin=example)
    team.until_data("database", {"url": "postgres://shop:not%2Fsecret@database/shop"})


@pytest.mark.parametrize("login", ["appRole", "kubernetes"])
def test_a_login_gives_a_token_that_is_revoked_after_the_pass(team, vault, cluster, login):
    vault.write(f"sys/auth/{login.lower()}", type=login.lower())
    if login == "appRole":
        vault.write("auth/approle/role/shop", token_policies="reader", role_id="shop")
        team.secret("approle", id=vault.write("auth/approle/role/shop/secret-id")["data"]["secret_id"] + "\n")
        auth = {"path": "approle", "roleId": "shop", "secretRef": {"name": "approle", "key": "id"}}
    else:
        server = {"kubernetes_host": cluster.url, "kubernetes_ca_cert": cluster.ca_file.read_text()}
        vault.write("auth/kubernetes/config", **server, token_reviewer_jwt=cluster.token, disable_local_ca_jwt=True)
        bound = {"bound_service_account_names": "app", "bound_service_account_namespaces": team.name}
        vault.write("auth/kubernetes/role/shop", token_policies="reader", **bound)
        team.create("ServiceAccount", "app")
        auth = {"mountPath": "kubernetes", "role": "shop", "serviceAccountRef": {"name": "app"}}

    def tokens():
        return vault.api.get("auth/token/accessors?list=true").json()["data"]["keys"]

    team.vault_store(auth={login: auth})
    team.external_secret("db", dataFrom=[{"extract": {"key": "db"}}])
    team.until_data("db", {"user": "otter", "password": FIRST})
    wait_for(lambda: len(tokens()) == 1, "only the root token to be left")

    team.vault_store("wrong", auth={login: auth | {"roleId" if login == "appRole" else "role": "other"}})
    team.until_it_fails("wrong", "could not log in", "SecretStore")


@pytest.mark.parametrize(("mount", "version"), [("secret", "v2"), ("kv", "v1")])
def test_each_way_of_reading_works_on_each_version(team, vault, mount, version):
    stored = {"app/db": {"url": {"hosts": ["a", "b"]}, "port": 5432}, "app/in/tls": {"tls.key": encoded(FIRST)}}
    for key, data in stored.items():
        vault.write(f"kv/{key}", **data) if version == "v1" else vault.put(key, **data)
    team.vault_store(path=mount, version=version)
    rewrite = [{"regexp": {"source": "app/(?:in/)?(.*)", "target": "found-$1"}}]
    team.external_secret(
        "app",
        item("host", f"{mount}/app/db", "url.hosts.1"),
        item("key", "app/in/tls", "tls.key", decodingStrategy="Base64"),
        dataFrom=[
            {"extract": {"key": "app/db"}},
            {"find": {"path": "app", "name": {"regexp": "tls"}}, "rewrite": rewrite},
        ],
    )
    team.until("app", "SecretSynced")
    found = json.dumps(stored["app/in/tls"], separators=(",", ":"))
    expected = {"host": "b", "key": FIRST, "port": "5432", "url": '{"hosts":["a","b"]}', "found-tls": found}
    assert team.data("app") == expected


def test_versions_tags_and_metadata(team, vault):
    vault.put("tagged/a", value=FIRST)
    vault.put("tagged/a", value=SECOND)
    vault.put("tagged/b", value=FIRST)
    vault.write("secret/metadata/tagged/a", custom_metadata={"env": "prod"})
    team.vault_store()
    wanted = item("old", "tagged/a", "value", version="1"), item("env", "tagged/a", "env", metadataPolicy="Fetch")
    team.external_secret("app", *wanted, dataFrom=[{"find": {"path": "tagged", "tags": {"env": "prod"}}}])
    team.until_data("app", {"old": FIRST, "env": "prod", "tagged_a": f'{{"value":"{SECOND}"}}'})


def test_an_outage_loses_nothing_and_the_gate_opens_when_the_store_recovers(team, vault):
    vault.put("outage", password=FIRST)
    with Proxy([vault.port]) as network:
        team.vault_store(server=network.url)
        team.patch("SecretStore", "store", spec={"refreshInterval": 1})
        team.external_secret("db", item("password", "outage", "password"), target={"deletionPolicy": "Delete"})
        team.until("db", "SecretSynced")
        before = team.get("Secret", "db")

        network.backends = [free_port()]
        team.until_it_fails("store", "the server cannot be reached", "SecretStore")
        vault.put("outage", password=SECOND)
        team.patch("ExternalSecret", "db", metadata={"annotations": {"force-sync": "now"}})
        team.until_it_fails("db", "is not Ready")
        assert team.get("Secret", "db") == before

        network.backends = [vault.port]
        team.until_data("db", {"password": SECOND})
        team.until("db", "SecretSynced")
        team.remove("SecretStore", "store")


@pytest.mark.parametrize(
    "mistake", [{"path": "secrte"}, {"version": "v1"}, {"path": "kv"}], ids=["mount", "v1-on-v2", "v2-on-v1"]
)
def test_a_mistyped_store_is_an_error_and_deletes_nothing(team, mistake):
    team.vault_store()
    team.vault_store("mistyped", **mistake)
    team.external_secret("db", item("password", "db", "password"), target={"deletionPolicy": "Delete"})
    team.until("db", "SecretSynced")
    team.patch("ExternalSecret", "db", spec={"secretStoreRef": {"name": "mistyped"}})
    team.until_it_fails("db", "no KV engine of version")
    assert team.data("db") == {"password": FIRST}


@pytest.mark.parametrize(
    ("policy", "creates", "keeps", "owns"),
    [
        ("Owner", True, False, True),
        ("Orphan", True, False, False),
        ("CreateOrMerge", True, True, False),
        ("Merge", False, True, False),
    ],
)
def test_creation_policies(team, policy, creates, keeps, owns):
    team.store(fake(a="1"))
    team.secret("there", theirs="x")
    for name in ("there", "absent"):
        team.external_secret(name, item("ours", "a"), target={"creationPolicy": policy})
    team.until("absent", "SecretSynced" if creates else "SecretMissing")
    team.until("there", "SecretSynced")
    theirs = {"theirs": "x"} if keeps else {}
    assert team.data("absent") == ({"ours": "1"} if creates else None)
    assert team.data("there") == {"ours": "1"} | theirs
    assert ("ownerReferences" in team.get("Secret", "there")["metadata"]) == owns

    team.patch("ExternalSecret", "there", spec={"data": [item("renamed", "a")]})
    team.until_data("there", {"renamed": "1"} | theirs)


def test_creation_policy_none_writes_no_secret(team):
    team.store(fake(a="1"))
    team.external_secret("app", item("a", "a"), target={"creationPolicy": "None"})
    team.until("app", "SecretSynced")
    assert team.data("app") is None


@pytest.mark.parametrize(
    ("policy", "reason", "left"),
    [("Retain", "SecretSyncedError", {"a": FIRST}), ("Delete", "SecretDeleted", None), ("Merge", "SecretSynced", {})],
)
def test_deletion_policies_when_the_store_loses_the_secret(team, vault, policy, reason, left):
    vault.put(team.name, a=FIRST)
    team.vault_store()
    team.external_secret("app", item("a", team.name, "a"), target={"deletionPolicy": policy})
    team.until("app", "SecretSynced")
    vault.api.delete(f"secret/data/{team.name}").raise_for_status()
    team.patch("ExternalSecret", "app", metadata={"annotations": {"force-sync": "now"}})
    team.until("app", reason)
    team.until_data("app", left)


def test_refresh_policies(team, vault):
    vault.put(team.name, a=FIRST)
    team.vault_store()
    for policy in ("Periodic", "OnChange", "CreatedOnce"):
        team.external_secret(policy.lower(), item("a", team.name, "a"), refreshPolicy=policy, refreshInterval="1s")
        team.until(policy.lower(), "SecretSynced")
    vault.put(team.name, a=SECOND)
    team.patch("ExternalSecret", "createdonce", metadata={"annotations": {"force-sync": "now"}})
    team.until_data("periodic", {"a": SECOND})
    team.remove("ExternalSecret", "periodic")
    team.pass_a_probe()
    assert team.data("onchange") == team.data("createdonce") == {"a": FIRST}
    team.refresh("onchange")
    assert team.data("onchange") == {"a": SECOND}


def test_a_template_makes_a_typed_secret_and_its_failure_changes_nothing(team):
    team.vault_store()
    team.create("ConfigMap", "parts", data={"url": "db://{{ .user }}:{{ .password | urlquery }}@db"})
    template = {
        "type": "kubernetes.io/basic-auth",
        "metadata": {"labels": {"user": "{{ .user }}"}},
        "data": {"username": "{{ .user | upper }}"},
        "templateFrom": [{"configMap": {"name": "parts", "items": [{"key": "url"}]}}],
    }
    team.external_secret("db", dataFrom=[{"extract": {"key": "db"}}], target={"template": template})
    team.until_data("db", {"username": "OTTER", "url": f"db://otter:{FIRST}@db"})
    before = team.get("Secret", "db")
    assert (before["type"], before["metadata"]["labels"]["user"]) == ("kubernetes.io/basic-auth", "otter")

    for change, said in [
        ({"data": {"username": "{{ .pasword }}"}}, 'there is no key "pasword"'),
        ({"data": {"username": "{{ randAlpha 9 }}"}}, 'the function "randAlpha" is not supported'),
        # The API server's refusal quotes the value.
        ({"data": {"username": "a"}, "metadata": {"labels": {"user": "{{ .password }}!"}}}, "422 (metadata.labels)"),
    ]:
        team.patch("ExternalSecret", "db", spec={"target": {"template": change}})
        team.until_it_fails("db", said)
        assert team.get("Secret", "db") == before


def test_a_secret_with_another_owner_or_that_is_immutable_stays_as_it_is(team):
    team.store(fake(a="1", b="2"))
    team.external_secret("first", item("a", "a"), target={"name": "shared", "immutable": True})
    team.until("first", "SecretSynced")
    before = team.get("Secret", "shared")
    team.external_secret("second", item("a", "b"), target={"name": "shared"})
    team.until_it_fails("second", '"first"')
    team.patch("ExternalSecret", "first", spec={"data": [item("a", "b")]})
    team.refresh("first")
    assert team.get("Secret", "shared") == before and before["immutable"]


def test_what_is_not_of_our_class_gets_no_write_at_all(team):
    for name, controller in (("unclassed", ""), ("theirs", "other")):
        team.store(fake(a="1"), name, controller=controller)
    team.store(fake(a="1"))
    for name in ("unclassed", "theirs", "missing"):
        team.external_secret(name, item("a", "a"), store=name, target={"deletionPolicy": "Delete"})
    team.external_secret("mixed", item("a", "a"), item("b", "a") | {"sourceRef": {"storeRef": {"name": "theirs"}}})
    team.pass_a_probe()
    objects = [team.get("SecretStore", name) for name in ("unclassed", "theirs")]
    objects += [team.get("ExternalSecret", name) for name in ("unclassed", "theirs", "missing", "mixed")]
    assert [each for each in objects if "status" in each or "finalizers" in each["metadata"]] == []
    events = team.cluster.get(f"/api/v1/namespaces/{team.name}/events")["items"]
    assert {each["involvedObject"]["name"] for each in events} <= {"probe"}

    team.store(fake(a="1"), "missing")
    team.until_data("missing", {"a": "1"})


def test_a_cluster_store_serves_only_the_namespaces_that_its_conditions_admit(world):
    inside, outside = world.team(tier="gold"), world.team()
    conditions = [{"namespaceSelector": {"matchLabels": {"tier": "gold"}}}]
    inside.store(fake(a="1"), "gold", "ClusterSecretStore", conditions=conditions)
    for team in (inside, outside):
        team.external_secret("app", item("a", "a"), secretStoreRef={"kind": "ClusterSecretStore", "name": "gold"})
    inside.until_data("app", {"a": "1"})
    outside.until_it_fails("app", "conditions")
    assert outside.data("app") is None
    world.cluster.patch(f"/api/v1/namespaces/{outside.name}", {"metadata": {"labels": {"tier": "gold"}}})
    outside.until_data("app", {"a": "1"})


def test_what_is_not_supported_fails_by_name(team):
    team.store({"aws": {"service": "SecretsManager", "region": "eu-west-1"}}, "aws")
    team.until_it_fails("aws", "spec.provider.aws", "SecretStore")
    team.store(fake(a="1"))
    team.external_secret("app", dataFrom=[{"sourceRef": {"generatorRef": {"kind": "Password", "name": "strong"}}}])
    team.until_it_fails("app", "spec.dataFrom[0].sourceRef.generatorRef")


def test_the_kubernetes_provider_reads_with_the_stores_own_account(world, cluster):
    source, team = world.team(), world.team()
    source.secret("db", password=FIRST, config='{"port": 5432}')
    team.create("ServiceAccount", "reader")
    server = {"url": cluster.url, "caBundle": encoded(cluster.ca_file.read_text())}
    auth = {"serviceAccount": {"name": "reader"}}
    team.store({"kubernetes": {"server": server, "auth": auth, "remoteNamespace": source.name}}, refreshInterval=1)
    team.until_it_fails("store", "may not get Secrets", "SecretStore")

    cluster.kubectl("-n", source.name, "create", "role", "reader", "--verb=get,list", "--resource=secrets")
    binding = ("rolebinding", "reader", "--role=reader", f"--serviceaccount={team.name}:reader")
    cluster.kubectl("-n", source.name, "create", *binding)
    team.external_secret("db", item("port", "db", "config.port"), dataFrom=[{"extract": {"key": "db"}}])
    team.until_data("db", {"password": FIRST, "config": '{"port": 5432}', "port": "5432"})
    team.external_secret("found", dataFrom=[{"find": {"name": {"regexp": "^d"}}}])
    team.until("found", "SecretSynced")
    assert json.loads(team.data("found")["db"]) == source.data("db")
    team.remove("SecretStore", "store")


def test_a_pass_fetches_4_mib_and_no_more(world):
    team = world.team()
    team.store(fake(large="x" * 256 * 1024))
    for name, count in (("at-the-limit", 16), ("past-it", 17)):
        items = [item(f"key-{number}", "large") for number in range(count)]
        team.external_secret(name, *items, target={"creationPolicy": "None"})
    team.until("at-the-limit", "SecretSynced")
    team.until_it_fails("past-it", "spec.data[16]: more than 4 MiB would be fetched")
    team.remove("SecretStore", "store")


@pytest.mark.parametrize("damage", ["removed", "edited", "deleted"])
def test_two_merges_into_one_secret_both_come_back(team, damage):
    team.store(fake(a="1", b="2"))
    for name in "ab":
        team.external_secret(name, item(name, name), target={"name": "shared", "creationPolicy": "CreateOrMerge"})
    for _ in range(5):
        team.until_data("shared", {"a": "1", "b": "2"})
        if damage == "deleted":
            team.cluster.delete(team.path("Secret", "shared"))
        else:
            team.patch("Secret", "shared", data=dict.fromkeys("ab", encoded("x") if damage == "edited" else None))
    team.until_data("shared", {"a": "1", "b": "2"})


def test_two_merges_of_one_key_do_not_fight(team):
    team.store(fake(a="1", b="2"))
    team.secret("shared", theirs="x")
    for name in "ab":
        team.external_secret(name, item("key", name), target={"name": "shared", "creationPolicy": "Merge"})
        team.until(name, "SecretSynced")
    before = team.get("Secret", "shared")
    team.pass_a_probe()
    assert team.get("Secret", "shared") == before


def test_missing_metadata_sets_off_no_deletion_policy(team, vault):
    vault.put(team.name, a=FIRST)
    team.vault_store()
    wanted = item("version", team.name, "current_version", metadataPolicy="Fetch")
    team.external_secret("app", wanted, target={"deletionPolicy": "Delete"})
    team.until("app", "SecretSynced")
    vault.api.delete(f"secret/metadata/{team.name}").raise_for_status()
    team.patch("ExternalSecret", "app", metadata={"annotations": {"force-sync": "now"}})
    team.until_it_fails("app", "there is no secret")
    assert team.data("app") == {"version": "1"}


@pytest.mark.parametrize(
    ("store", "find", "said"),
    [
        ({}, {"path": "secret"}, 'there is no secret "secret/metadata/secret/"'),
        ({"path": "kv", "version": "v1"}, {"path": "kv"}, 'there is no secret "kv/kv/"'),
        ({"path": None}, {"path": "secret"}, "find needs a path in the store"),
        ({"path": "kv", "version": "v1"}, {"tags": {}}, "no tags"),
    ],
)
def test_a_find_fetches_no_more_than_the_operators(team, vault, store, find, said):
    vault.write("kv/db", password=FIRST)
    team.vault_store(**store)
    team.external_secret("app", dataFrom=[{"find": {"name": {"regexp": ".*"}, **find}}])
    team.until_it_fails("app", said)
    assert team.data("app") is None


@pytest.mark.parametrize("has_the_folder", [False, True])
def test_a_find_path_that_starts_with_the_mount_deletes_nothing(team, vault, has_the_folder):
    def finding(path):
        return [{"find": {"path": path, "name": {"regexp": ".*"}}}]

    vault.put(f"{team.name}/db", a=FIRST)
    if has_the_folder:
        vault.put(f"secret/{team.name}/inner", a=FIRST)
    team.vault_store()
    team.external_secret("app", dataFrom=finding(team.name), target={"deletionPolicy": "Delete"})
    team.until("app", "SecretSynced")
    before = team.get("Secret", "app")
    team.patch("ExternalSecret", "app", spec={"dataFrom": finding(f"secret/{team.name}")})
    team.until_it_fails("app", 'leave "secret" out of it')
    assert team.get("Secret", "app") == before

    team.patch("ExternalSecret", "app", spec={"dataFrom": finding(f"secrets/{team.name}")})
    team.until("app", "SecretDeleted")
    vault.api.delete(f"secret/metadata/secret/{team.name}/inner").raise_for_status()


def test_a_find_ends_under_vaults_quota(team, vault):
    vault.write("sys/mounts/limited", type="kv", options={"version": "1"})
    for number in range(8):
        vault.write(f"limited/key-{number}", a=FIRST)
    vault.write("sys/quotas/rate-limit/limited", path="limited/", rate=5)
    team.vault_store(path="limited", version="v1")
    team.external_secret("app", dataFrom=[{"find": {"name": {"regexp": "key"}}}])
    team.until("app", "SecretSynced")
    assert len(team.data("app")) == 8


def test_stores_that_do_not_answer_hold_up_no_other(team, vault):
    with Proxy([vault.port]) as slow:
        slow.hold = lambda request: "/secret/" in request.path or "X" in request.path
        team.vault_store("slow", server=slow.url)
        team.until("slow", "Valid", "SecretStore")
        for number in range(8):
            team.external_secret(f"slow-{number}", item("a", "db", "user"), store="slow")
        for number in range(20):
            team.vault_store(f"dead-{number}", server=f"{slow.url}/X")
        team.vault_store()
        team.external_secret("sound", item("a", "db", "user"))
        team.until_data("sound", {"a": "otter"})
        # A worker that had to be freed first would have reported its time-out.
        assert not team.ready("slow-0") and not team.ready("dead-0", "SecretStore")
        for number in range(20):
            team.remove("SecretStore", f"dead-{number}")
        team.remove("SecretStore", "slow")


def test_a_credential_in_the_wrong_place_is_in_no_status_or_event(team, world, vault):
    token = "hvs.Zq7731942"
    team.secret("vault", token=vault.token)
    stores = {
        "no-scheme": ({"server": f"admin:{token}@127.0.0.1"}, "this string is not a URL"),
        "in-the-url": ({"server": vault.url.replace("://", f"://admin:{token}@")}, "address is not supported"),
        "as-the-key": ({"auth": {"tokenSecretRef": {"name": "vault", "key": token}}}, "has no key of the name"),
    }
    said = []
    for name, (settings, cause) in stores.items():
        team.vault_store(name, **settings)
        said.append(team.until_it_fails(name, cause, "SecretStore"))
    team.store(fake(a="1"))
    team.external_secret("braces", item("a", "a"), target={"template": {"data": {"a": "{{Zq7731942}}"}}})
    said.append(team.until_it_fails("braces", "line 1, column 3"))
    events = world.cluster.get(f"/api/v1/namespaces/{team.name}/events")["items"]
    assert "7731942" not in json.dumps([said, [each["message"] for each in events]])
