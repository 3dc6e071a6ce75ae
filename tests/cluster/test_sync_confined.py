"""Both syncs confined by the chart to one namespace, which Kubernetes' own controller then deletes."""

import sys

from tests.support.installation import NAMESPACE, Installation
from tests.support.paths import ROOT
from tests.support.proxy import Proxy
from tests.support.secret_sync import CLASS, OWN_CRDS, Team, item, pushing
from tests.support.teleport import FakeTeleport
from tools.processes import free_port, wait_for
from tools.replica import Probed

OPERATORS = {
    "ExternalSecret": "externalsecrets.external-secrets.io/externalsecret-cleanup",
    "PushSecret": "pushsecret.externalsecrets.io/finalizer",
}
# The real waits would add twenty seconds to the test.
IMPATIENT = """
import runpy
from webhook.packs.external_secrets.sync import handover
from webhook.packs.external_secrets.sync.pushes import withdrawal
handover._GRACE_SECONDS = withdrawal._PATIENCE_SECONDS = 1
runpy.run_module("webhook", run_name="__main__")
"""


class Confined:
    def __init__(self, cluster, vault, teleport):
        self.cluster, self.vault = cluster, vault
        cluster.install_crds([OWN_CRDS, ROOT / "manifests/crds/teleport.yaml"])
        cluster.start_controller("namespace")
        self.team = Team(self, "team", {})
        settings = {
            "secrets": {"controller-class": CLASS, "enable-cluster-store-reconciler": False, "client-qps": 500},
            "tokens": {name.replace("_", "-"): value for name, value in teleport.settings.items()},
        }
        syncs = {name: {"enabled": True, "settings": each | {"namespace": "team"}} for name, each in settings.items()}
        Installation(cluster, {"sync": syncs})
        cluster.kubectl("delete", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "--all")

    def start(self, command):
        cluster, name, home = self.cluster, f"gatehouse-sync-{command}", f"/api/v1/namespaces/{NAMESPACE}"
        token = cluster.create(f"{home}/serviceaccounts/{name}/token", {"spec": {}})["status"]["token"]
        config = cluster.folder / f"{name}.yaml"
        config.write_text(cluster.get(f"{home}/configmaps/{name}")["data"]["config.yaml"])
        flags = (f"--config={config}", f"--kubeconfig={cluster.write_kubeconfig(name, token, namespace=NAMESPACE)}")
        return Probed(cluster.folder, sys.executable, "-c", IMPATIENT, "sync", command, *flags)


def test_the_namespace_goes_and_what_can_be_cleaned_up_is(cluster, vault, tmp_path):
    teleport = FakeTeleport(tmp_path)
    world = Confined(cluster, vault, teleport)
    team = world.team
    with world.start("secrets"), world.start("tokens"), Proxy([vault.port]) as door:
        token = {"apiVersion": "resources.teleport.dev/v2", "kind": "TeleportProvisionToken"}
        token |= {"metadata": {"name": "node"}, "spec": {"roles": ["Node"]}}
        cluster.create("/apis/resources.teleport.dev/v2/namespaces/team/teleportprovisiontokens", token)
        team.secret("source", a="1")
        for name, server in (("sound", vault.url), ("failing", door.url)):
            team.vault_store(name, server=server)
            team.push_secret(name, pushing("", name), store=name, deletionPolicy="Delete")
            team.until(name, "Synced", "PushSecret")
        team.external_secret("app", item("a", "sound", "a"), store="sound", target={"deletionPolicy": "Delete"})
        team.until_data("app", {"a": "1"})
        wait_for(lambda: teleport.token("node"), "the token")

        # The operator left these, and their store is gone. A cluster store, which this sync cannot see, may exist.
        held = {kind: {"finalizers": [finalizer]} for kind, finalizer in OPERATORS.items()}
        elsewhere = {"name": "unseen", "kind": "ClusterSecretStore"}
        team.external_secret("unseen", item("a", "a"), metadata=held["ExternalSecret"], secretStoreRef=elsewhere)
        cluster.delete(team.path("ExternalSecret", "unseen"))
        team.external_secret("orphan", item("a", "a"), store="gone", metadata=held["ExternalSecret"])
        team.push_secret("orphan", pushing("", "a"), store="gone", metadata=held["PushSecret"], deletionPolicy="Delete")

        # With its token in place, only the end of our patience lets go of the push to the failing store.
        team.patch("Secret", "vault", metadata={"finalizers": ["example.com/hold"]})
        door.backends = [free_port()]
        cluster.delete("/api/v1/namespaces/team")
        wait_for(lambda: not team.get("PushSecret", "")["items"], "the PushSecrets to go")
        wait_for(lambda: not team.get("ExternalSecret", "orphan"), "the operator's finalizer to come off")
        assert team.finalizers("ExternalSecret", "unseen") == [OPERATORS["ExternalSecret"]]
        for each in (("Secret", "vault"), ("ExternalSecret", "unseen")):
            team.patch(*each, metadata={"finalizers": None})
        wait_for(lambda: not cluster.get("/api/v1/namespaces/team"), "the namespace to go")

    assert (teleport.token("node"), vault.get("sound"), vault.get("failing")) == (None, None, {"a": "1"})
    [event] = cluster.get(f"/api/v1/namespaces/{NAMESPACE}/events?fieldSelector=reason=LeftInStore")["items"]
    assert '"failing" in SecretStore/failing was left' in event["message"]
