"""`gatehouse sync tokens` on the real API server, with the chart's account and arguments and a stand-in for `tctl`."""

import json
import subprocess
import sys

import pytest

from tests.support.commands import gatehouse
from tests.support.installation import NAMESPACE, Installation
from tests.support.objects import condition
from tests.support.paths import ROOT
from tests.support.stories import events_about, wait_for_condition
from tests.support.teleport import FakeTeleport
from tools.processes import wait_for
from tools.replica import GATEHOUSE, Probed, Replica

NAME = "gatehouse-sync-tokens"
TOKENS = "/apis/resources.teleport.dev/v2/namespaces/teleport/teleportprovisiontokens"
VALID, OWNED, RECONCILED = "ValidStructure", "TeleportResourceOwned", "SuccessfullyReconciled"
FINALIZER, OPERATORS = "gatehouse.internal/provisioner", "resources.teleport.dev/deletion"
ORIGIN = {"teleport.dev/origin": "kubernetes"}
OWNER = "gatehouse.internal/owner"
BOT = {"roles": ["Bot"], "bot_name": "ci", "join_method": "bound_keypair"}
STATIC = {"roles": ["Node"]}
AGENTS = {"roles": ["kube"], "join_method": "kubernetes", "kubernetes": {"allow": [{"service_account": "a:b"}]}}


def manifest(name, spec=AGENTS, **metadata):
    kind = {"apiVersion": "resources.teleport.dev/v2", "kind": "TeleportProvisionToken"}
    return kind | {"metadata": {"name": name, **metadata}, "spec": spec}


class World:
    def __init__(self, cluster, folder):
        self.cluster, self.teleport = cluster, FakeTeleport(folder)
        cluster.install_crds([ROOT / "manifests/crds/teleport.yaml"])
        cluster.create_namespace("teleport")
        self.cluster_id = cluster.get("/api/v1/namespaces/kube-system")["metadata"]["uid"]
        self.marks = ORIGIN | {OWNER: f"{self.cluster_id}/teleport"}
        settings = {name.replace("_", "-"): value for name, value in self.teleport.settings.items()}
        settings |= {"namespace": "teleport", "lease-duration": "6s", "loglevel": "debug"}
        Installation(cluster, {"sync": {"tokens": {"enabled": True, "settings": settings}}})
        # Without admission, broken objects can be stored.
        cluster.kubectl("delete", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "--all")
        account = cluster.create(f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/{NAME}/token", {"spec": {}})
        self.account = account["status"]["token"]
        self.kubeconfig = cluster.write_kubeconfig(NAME, self.account)
        self.config = folder / "config.yaml"
        self.config.write_text(cluster.get(f"/api/v1/namespaces/{NAMESPACE}/configmaps/{NAME}")["data"]["config.yaml"])

    def start(self, *flags):
        pod = self.cluster.get(f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/{NAME}")["spec"]["template"]["spec"]
        arguments = [
            each.replace("/etc/gatehouse/config", str(self.config.parent)) for each in pod["containers"][0]["args"]
        ]
        return Probed(self.cluster.folder, *GATEHOUSE, *arguments, f"--kubeconfig={self.kubeconfig}", *flags)

    def create(self, name, spec=AGENTS, **metadata):
        self.cluster.create(TOKENS, manifest(name, spec, **metadata))

    def get(self, name):
        return self.cluster.get(f"{TOKENS}/{name}")

    def patch(self, name, **patch):
        self.cluster.patch(f"{TOKENS}/{name}", patch)

    def until(self, name, reason, type_=RECONCILED):
        return wait_for_condition(self.cluster, f"{TOKENS}/{name}", type_, reason)["message"]

    def conditions(self, name):
        obj = self.get(name)
        found = {type_: condition(obj, type_) for type_ in (VALID, OWNED, RECONCILED)}
        return {type_: f"{each['status']} {each['reason']}" for type_, each in found.items() if each}

    def remove(self, name):
        self.cluster.api.delete(f"{TOKENS}/{name}")
        wait_for(lambda: self.get(name) is None, f"{name} to go")

    def look_again(self, name):
        """Wakes the object without changing its token, and returns once that pass is over."""
        for _ in range(2):
            reads = len(self.teleport.calls(name, "get"))
            self.patch(name, metadata={"annotations": {"example.com/reads": str(reads)}})
            wait_for(lambda reads=reads: len(self.teleport.calls(name, "get")) > reads, "another look")

    def pass_a_probe(self):
        """Objects are taken up in order, so those from before have had their turn by now."""
        self.create("probe")
        self.until("probe", "NoError")
        self.remove("probe")


@pytest.fixture(scope="module")
def installed(cluster, tmp_path_factory):
    return World(cluster, tmp_path_factory.mktemp("teleport"))


@pytest.fixture(scope="class")
def world(installed):
    with installed.start("--tctl-timeout=4s", "--enable-extended-metric-labels") as installed.sync:
        yield installed
        assert " 403 " not in installed.sync.log.read_text() and installed.sync.terminate() == 0


class TestWithOneProcess:
    def test_the_story_of_a_token(self, world):
        labels = {"team": "a", "teleport.dev/origin": "dynamic", OWNER: "someone-else"}
        world.create("agents", AGENTS | {"suggested_labels": {"env": "a"}}, labels=labels)
        world.until("agents", "NoError")
        assert world.conditions("agents") == {
            VALID: "True NoError",
            OWNED: "True NewResource",
            RECONCILED: "True NoError",
        }
        assert world.get("agents")["metadata"]["finalizers"] == [FINALIZER]
        token = world.teleport.token("agents")
        assert (token["kind"], token["version"]) == ("token", "v2")
        assert token["metadata"]["labels"] == {"team": "a"} | world.marks
        assert token["spec"]["kubernetes"]["allow"] == AGENTS["kubernetes"]["allow"]

        world.patch("agents", spec={"suggested_labels": None})
        world.until("agents", "OriginLabelMatching", OWNED)
        assert "suggested_labels" not in world.teleport.token("agents")["spec"]

        world.patch("agents", metadata={"labels": {"team": None}, "annotations": {"description": "For agents"}})
        wait_for(lambda: world.teleport.token("agents")["metadata"].get("description") == "For agents", "the change")
        assert world.teleport.token("agents")["metadata"]["labels"] == world.marks

        world.remove("agents")
        assert world.teleport.token("agents") is None

    def test_a_token_that_is_not_ours_is_neither_changed_nor_deleted(self, world):
        theirs = world.teleport.put("theirs", STATIC, **{"teleport.dev/origin": "dynamic"})
        world.create("theirs")
        assert "teleport.dev/origin=kubernetes" in world.until("theirs", "OriginLabelNotMatching", OWNED)
        assert world.conditions("theirs")[RECONCILED] == "False OriginLabelNotMatching"
        with world.teleport.fault("get", "theirs", error="identity file not found"):
            world.patch("theirs", spec={"roles": ["App"]})
            world.until("theirs", "TeleportError")
        world.remove("theirs")
        assert world.teleport.token("theirs") == theirs and not world.teleport.calls("theirs", "create", "rm")

    @pytest.mark.parametrize(
        ("name", "owner", "spec"),
        [("far", "another-cluster/teleport", AGENTS), ("near", "{}/shop", AGENTS), ("unmarked", "", STATIC)],
    )
    def test_nor_is_that_of_another_cluster_or_namespace_until_it_is_handed_over(self, world, name, owner, spec):
        owner = owner.format(world.cluster_id)
        theirs = world.teleport.put(name, spec, **ORIGIN, **{OWNER: owner} if owner else {})
        world.create(name)
        message = world.until(name, "OriginLabelNotMatching")
        assert owner in message and f"{OWNER}={world.marks[OWNER]} " in message
        world.remove(name)
        assert world.teleport.token(name) == theirs and not world.teleport.calls(name, "create", "rm")

        world.teleport.put(name, spec, **world.marks)
        world.create(name, AGENTS | {"roles": ["App"]})
        world.until(name, "NoError")
        assert world.teleport.token(name)["spec"]["roles"] == ["App"]

    def test_what_is_added_by_hand_is_taken_out_but_a_newer_teleports_default_is_not(self, world):
        with world.teleport.fault("create", "drifting", adds={"newer_default": "a"}):
            world.create("drifting")
            world.until("drifting", "NoError")
            world.look_again("drifting")
            spec, writes = world.teleport.token("drifting")["spec"], len(world.teleport.calls("drifting", "create"))
            world.look_again("drifting")
            assert len(world.teleport.calls("drifting", "create")) == writes
            for added in ({"allow": [{"aws_account": "1"}]}, {"roles": ["Kube", "Auth"]}, {"newer_default": "b"}):
                with world.teleport.editing("drifting") as token:
                    token["spec"] |= added
                world.look_again("drifting")
                wait_for(lambda: world.teleport.token("drifting")["spec"] == spec, "the repair")
                world.look_again("drifting")

    def test_a_bound_key_survives_updates_and_a_dropped_field(self, world):
        def held():
            token = world.teleport.token("bot")
            block = token["spec"]["bound_keypair"]
            return token["status"], block.get("rotate_after"), block["recovery"]["limit"]

        world.create("bot", BOT)
        world.until("bot", "NoError")
        world.look_again("bot")
        with world.teleport.editing("bot") as token:
            token["status"]["bound_keypair"] |= {"bound_public_key": "ssh-ed25519 AAAA", "recovery_count": 1}
            rotation = token["spec"]["bound_keypair"]["rotate_after"] = "2026-01-01T00:00:00Z"
        world.patch("bot", spec={"bound_keypair": {"recovery": {"limit": 2}}})
        wait_for(lambda: held() == (token["status"], rotation, 2), "the update")

        world.patch("bot", spec={"bound_keypair": {"recovery": {"limit": 3, "too_new": "a"}}})
        assert "keeps its earlier spec and its bound key" in world.until("bot", "FailedToDecode")
        world.look_again("bot")
        assert held() == (token["status"], rotation, 2)
        assert token["status"]["bound_keypair"]["registration_secret"] not in world.sync.log.read_text()

    def test_what_is_ignored_the_operators_or_elsewhere_is_left_alone(self, world):
        elsewhere = TOKENS.replace("/teleport/", "/shop/")
        world.cluster.create(elsewhere, manifest("elsewhere"))
        world.create("ignored", annotations={"teleport.dev/ignore": "T"})
        world.create("operators", finalizers=[OPERATORS])
        world.create("not-ignored", annotations={"teleport.dev/ignore": "yes"})
        world.until("not-ignored", "NoError")
        world.cluster.delete(f"{TOKENS}/operators")
        world.pass_a_probe()
        for obj in (world.get("ignored"), world.get("operators"), world.cluster.get(f"{elsewhere}/elsewhere")):
            assert "status" not in obj and FINALIZER not in obj["metadata"].get("finalizers", ())
            assert not world.teleport.calls(obj["metadata"]["name"])

    @pytest.mark.parametrize(
        ("name", "metadata"),
        [
            ("kept", {"annotations": {"teleport.dev/keep": "true"}}),
            ("ignored-later", {"annotations": {"teleport.dev/ignore": "true"}}),
            ("handed-over", {"finalizers": [FINALIZER, OPERATORS]}),
        ],
    )
    def test_an_object_can_go_and_leave_its_token(self, world, name, metadata):
        world.create(name)
        world.until(name, "NoError")
        world.patch(name, metadata=metadata)
        world.cluster.delete(f"{TOKENS}/{name}")
        wait_for(lambda: FINALIZER not in str((world.get(name) or {}).get("metadata", {}).get("finalizers")), "release")
        assert world.teleport.token(name) and not world.teleport.calls(name, "rm")

    def test_our_rules_run_first_and_the_last_good_token_stays(self, world):
        world.create("broken")
        world.until("broken", "NoError")
        before = world.teleport.token("broken")
        world.patch("broken", spec={"roles": ["Bot"], "kubernetes": {"typ": "oidc"}})
        message = world.until("broken", "FailedToDecode", VALID)
        assert "[teleport.bot]" in message and "[teleport.unknown-fields]" in message
        assert world.conditions("broken")[RECONCILED] == "False FailedToDecode"
        assert wait_for(lambda: events_about(world.cluster, "broken"), "an Event")
        assert world.teleport.token("broken") == before
        world.remove("broken")
        assert world.teleport.token("broken") is None

    def test_newer_fields_pass_through_and_a_token_that_loses_one_is_withdrawn(self, world):
        spec = {"roles": ["Node"], "join_method": "carrier_pigeon", "carrier_pigeon": {"allow": [{"loft": "a"}]}}
        world.create("newer", spec)
        world.until("newer", "NoError")
        assert world.teleport.token("newer")["spec"] == spec
        with world.teleport.fault("rm", "newer", error="access denied"):
            world.patch("newer", spec={"carrier_pigeon": {"allow": [{"loft": "a", "too_new": "b"}]}})
            world.until("newer", "TeleportError")
            writes = len(world.teleport.calls("newer", "create"))
        assert "without spec.carrier_pigeon.allow[0].too_new" in world.until("newer", "FailedToDecode")
        world.look_again("newer")
        assert (world.teleport.token("newer"), len(world.teleport.calls("newer", "create"))) == (None, writes)

        world.patch("newer", spec=spec)
        world.until("newer", "NoError")
        assert world.teleport.token("newer")["spec"] == spec
        world.remove("newer")

    def test_a_tctl_that_fails_or_hangs_holds_only_its_own_object_and_recovers(self, world):
        with world.teleport.fault("create", "flaky", hang=True):
            world.create("flaky")
            wait_for(lambda: world.teleport.calls("flaky", "create"), "the call")
            world.pass_a_probe()
            assert world.until("flaky", "TeleportError") == "tctl create did not finish within 4s"
        world.until("flaky", "NoError")
        with world.teleport.fault("rm", "flaky", error="access denied"):
            world.cluster.delete(f"{TOKENS}/flaky")
            assert world.until("flaky", "TeleportError") == "tctl rm failed with exit code 1: access denied"
            assert world.teleport.token("flaky")
        world.remove("flaky")
        assert world.teleport.token("flaky") is None

    def test_a_secret_name_shows_nowhere(self, world):
        name = "q7x2-very-secret-z9k4w"
        with world.teleport.fault("create", name, error=f"cannot store {name} (****z9k4w)"):
            world.create(name, STATIC, labels={"app.kubernetes.io/name": name})
            shown = world.until(name, "TeleportError")
            assert "cannot store (secret name)" in shown
        world.until(name, "NoError")
        with world.teleport.fault("get", name, error="access denied"):
            world.patch(name, spec={"roles": ["App"]})
            shown += world.until(name, "TeleportError")
        world.patch(name, spec={"roles": [name, name]})
        shown += world.until(name, "FailedToDecode") + world.sync.probe("/metrics").text
        with world.teleport.fault("rm", name, error="access denied"):
            world.cluster.delete(f"{TOKENS}/{name}")
            shown += world.until(name, "TeleportError")
        world.remove(name)
        shown += world.sync.log.read_text() + str(world.cluster.get("/api/v1/events"))
        assert "token deleted" in shown and 'rule="teleport.roles"' in shown
        assert "q7x2" not in shown and "z9k4w" not in shown


def test_a_successor_finishes_the_work_rests_and_repairs_drift(installed):
    world, teleport = installed, installed.teleport
    with world.start() as first:
        world.create("settled")
        world.until("settled", "NoError")
        settled = world.get("settled")
        with world.start("--requeue-interval=1s") as second:
            assert (first.metric("gatehouse_leader"), second.metric("gatehouse_leader")) == (1, 0)
            world.create("halfway")
            wait_for(lambda: teleport.calls("halfway", "create"), "the write to begin")
            first.kill()
            wait_for(lambda: len(teleport.calls("settled", "get")) >= 4, "the successor to look twice")
            world.until("halfway", "NoError")
            assert world.get("settled") == settled and len(teleport.calls("settled", "create")) == 1

            teleport.put("settled", AGENTS | {"roles": ["Auth"]}, **ORIGIN)
            wait_for(lambda: teleport.token("settled")["spec"]["roles"] == ["Kube"], "the repair")


def test_what_the_last_release_wrote_is_adopted(installed):
    world, teleport = installed, installed.teleport
    released = json.loads((ROOT / "tests/released/6640295/tokens.json").read_text())
    before = {token["metadata"]["name"]: teleport.store(token) for token in released["tokens"]}
    for obj in released["objects"]:
        created = world.cluster.create(TOKENS, obj)
        world.cluster.api.put(
            f"{TOKENS}/{obj['metadata']['name']}/status", json=created | {"status": obj["status"]}
        ).raise_for_status()
    world.patch("old-edited", spec={"roles": ["App"]})
    world.cluster.delete(f"{TOKENS}/old-deleted")
    world.create("old-kept")

    def is_marked(name):
        return teleport.token(name)["metadata"]["labels"] == world.marks

    with world.start():
        wait_for(lambda: all(map(is_marked, ["old-static", "old-bot", "old-kept", "old-edited"])), "the owner's mark")
        wait_for(lambda: not teleport.token("old-deleted") and not teleport.token("old-too-wide"), "two tokens to go")
    for name in ("old-static", "old-bot", "old-kept"):
        assert teleport.token(name) | {"metadata": None} == before[name] | {"metadata": None}
    assert teleport.token("old-edited")["spec"]["roles"] == ["App"]


def test_its_account_can_do_nothing_else(installed):
    api = installed.cluster.client(installed.account)
    namespaces = [f"/api/v1/namespaces{rest}" for rest in ("", "/shop", "/teleport/secrets", "/kube-system/secrets")]
    for path in (TOKENS.replace("/teleport/", "/shop/"), *namespaces):
        assert api.get(path).status_code == 403
    assert api.post(TOKENS, json=manifest("minted")).status_code == 403


def test_admission_refuses_a_misspelt_field_from_a_client_that_validates_nothing(installed):
    cluster = installed.cluster
    typo = manifest("typo", AGENTS | {"kubernetes": {"allow": [{"service_account": "a:b", "pod": "c"}]}})
    with Replica(cluster.folder, f"--kubeconfig={cluster.kubeconfig}") as webhook:
        webhook.register(cluster)
        answer = cluster.api.post(f"{TOKENS}?fieldValidation=Ignore", json=typo)
        assert answer.status_code == 403 and "[teleport.unknown-fields] spec.kubernetes.allow[0]" in answer.text
        assert cluster.api.post(f"{TOKENS}?dryRun=All", json=typo | {"strictFields": False}).is_success
        cluster.kubectl("delete", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "--all")


@pytest.mark.parametrize("missing", ["namespace", "identity", "auth-server"])
def test_it_does_not_start_without_a_required_setting(missing):
    flags = [f"--{name}=a" for name in ("namespace", "identity", "auth-server") if name != missing]
    result = gatehouse("sync", "tokens", *flags)
    assert result.code == 2 and f"needs --{missing}" in result.err


def test_serve_loads_none_of_it():
    script = "import sys, webhook.cli.main, webhook.runtime.serve; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "webhook.packs.teleport.rules" in loaded and "webhook.packs.teleport.sync" not in loaded
