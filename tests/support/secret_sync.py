"""`gatehouse sync secrets` with the chart's account, beside a real Vault. Each test gets a namespace of its own."""

import base64
import itertools

from tests.support.installation import NAMESPACE, Installation
from tests.support.paths import ROOT
from tests.support.stories import through
from tools.processes import wait_for
from tools.replica import GATEHOUSE, Probed

NAME, CLASS = "gatehouse-sync-secrets", "ours"
# Every value that a test stores has this in it, so that a leak can be searched for.
MARKED = "t0ps3cr3t"
OWN_CRDS = ROOT / "manifests/crds/external-secrets.yaml"
_VERSIONS = {"Secret": "v1", "ConfigMap": "v1", "ServiceAccount": "v1", "PushSecret": "external-secrets.io/v1alpha1"}


def encoded(value):
    return base64.b64encode(value if isinstance(value, bytes) else value.encode()).decode()


def item(key, remote_key, property_="", **reading):
    return {"secretKey": key, "remoteRef": {"key": remote_key, "property": property_, **reading}}


def pushing(key, remote_key, property_=""):
    return {"match": {"secretKey": key, "remoteRef": {"remoteKey": remote_key, "property": property_}}}


def fake(**values):
    return {"fake": {"data": [{"key": key, "value": value} for key, value in values.items()]}}


class World:
    def __init__(self, cluster, vault, crds, **settings):
        self.cluster, self.vault, self._numbers = cluster, vault, itertools.count()
        cluster.install_crds(crds)
        settings = {"controller-class": CLASS, "loglevel": "debug", "client-qps": 500, **settings}
        Installation(cluster, {"sync": {"secrets": {"enabled": True, "settings": settings}}})
        # Without admission, broken objects can be stored.
        cluster.kubectl("delete", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "--all")
        account = cluster.create(f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/{NAME}/token", {"spec": {}})
        self.account = account["status"]["token"]
        self.kubeconfig = cluster.write_kubeconfig(NAME, self.account)
        self.config = cluster.folder / "sync.yaml"
        self.config.write_text(cluster.get(f"/api/v1/namespaces/{NAMESPACE}/configmaps/{NAME}")["data"]["config.yaml"])

    def start(self, *flags, via=None):
        access = through(via, self.cluster, self.account) if via else f"--kubeconfig={self.kubeconfig}"
        flags = (f"--config={self.config}", access, "--no-enable-leader-election", *flags)
        return Probed(self.cluster.folder, *GATEHOUSE, "sync", "secrets", *flags)

    def team(self, **labels):
        return Team(self, f"team-{next(self._numbers)}", labels)

    def shown(self, sync):
        """All that people other than the readers of Secrets get to see."""
        kinds = "events,externalsecrets,pushsecrets,clusterexternalsecrets"
        listed = self.cluster.kubectl("get", kinds, "--all-namespaces", "--output=json").stdout
        return sync.log.read_text() + sync.probe("/metrics").text + listed


class Team:
    def __init__(self, world, name, labels):
        self.name, self.cluster, self.vault = name, world.cluster, world.vault
        self.cluster.create("/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})

    def path(self, kind, name=""):
        version = _VERSIONS.get(kind, "external-secrets.io/v1")
        scope = "" if kind.startswith("Cluster") else f"/namespaces/{self.name}"
        return f"/{'api' if version == 'v1' else 'apis'}/{version}{scope}/{kind.lower()}s/{name}".rstrip("/")

    def create(self, kind, name, metadata=None, **fields):
        obj = {"apiVersion": _VERSIONS.get(kind, "external-secrets.io/v1"), "kind": kind, **fields}
        return self.cluster.create(self.path(kind), obj | {"metadata": {"name": name, **(metadata or {})}})

    def get(self, kind, name):
        return self.cluster.get(self.path(kind, name))

    def patch(self, kind, name, **patch):
        self.cluster.patch(self.path(kind, name), patch)

    def remove(self, kind, name):
        self.cluster.api.delete(self.path(kind, name))
        wait_for(lambda: self.get(kind, name) is None, f"{kind} {name} to go")

    def finalizers(self, kind, name):
        return self.get(kind, name)["metadata"].get("finalizers", [])

    def secret(self, name, /, **data):
        self.create("Secret", name, data={key: encoded(value) for key, value in data.items()})

    def data(self, name):
        secret = self.get("Secret", name)
        return secret and {key: base64.b64decode(value).decode() for key, value in secret.get("data", {}).items()}

    def until_data(self, name, expected):
        wait_for(lambda: self.data(name) == expected, f"Secret {name} to hold {expected}")

    def store(self, provider, name="store", kind="SecretStore", **spec):
        self.create(kind, name, spec={"controller": CLASS, "provider": provider, **spec})

    def vault_store(self, name="store", **settings):
        if "auth" not in settings and not self.get("Secret", "vault"):
            self.secret("vault", token=self.vault.token)
        auth = {"tokenSecretRef": {"name": "vault", "key": "token"}}
        self.store({"vault": {"server": self.vault.url, "path": "secret", "auth": auth, **settings}}, name)

    def external_secret(self, name, *data, store="store", metadata=None, **spec):
        spec = {"secretStoreRef": {"name": store}, **({"data": data} if data else {}), **spec}
        self.create("ExternalSecret", name, metadata, spec=spec)

    def push_secret(self, name, *data, source="source", store="store", metadata=None, **spec):
        spec = {"secretStoreRefs": [{"name": store}], "selector": {"secret": {"name": source}}, "data": data, **spec}
        self.create("PushSecret", name, metadata, spec=spec)

    def ready(self, name, kind="ExternalSecret"):
        return next(iter(self.get(kind, name).get("status", {}).get("conditions", [])), {})

    def until(self, name, reason, kind="ExternalSecret", *, saying=""):
        def reached():
            ready = self.ready(name, kind)
            return ready if ready.get("reason") == reason and saying in ready["message"] else None

        try:
            return wait_for(reached, f"{kind} {name} to say {reason} {saying}")["message"]
        except TimeoutError as error:
            raise AssertionError(f"{error}, and it says {self.ready(name, kind)}") from None

    def until_it_fails(self, name, saying, kind="ExternalSecret"):
        reasons = {"ExternalSecret": "SecretSyncedError", "PushSecret": "Errored"}
        return self.until(name, reasons.get(kind, "InvalidProviderConfig"), kind, saying=saying)

    def refresh(self, name, kind="ExternalSecret"):
        """Forces a refresh, and waits for it to succeed."""
        before = self.get(kind, name)["status"]["syncedResourceVersion"]
        self.patch(kind, name, metadata={"annotations": {"force-sync": before}})
        wait_for(lambda: self.get(kind, name)["status"].get("syncedResourceVersion", before) != before, "a refresh")

    def pass_a_probe(self):
        """Objects are taken up in order, so those from before have had their turn by now."""
        self.store(fake(a="b"), "probe")
        self.external_secret("probe", item("a", "a"), store="probe")
        self.until_data("probe", {"a": "b"})
