"""How long `gatehouse sync secrets` takes to fill 2,000 Secrets from a real Vault, and in how much memory."""

import json
import time

from prometheus_client.parser import text_string_to_metric_families

from benchmarks import rig
from benchmarks.targets import exit_with_the_verdict, report
from tools.binaries import ROOT
from tools.controlplane import ControlPlane, Object
from tools.replica import GATEHOUSE, Probed
from tools.vault import Vault

_COUNT, _QPS, _BURST = 2000, 200, 100
_KINDS = "/apis/external-secrets.io/v1/namespaces/shop"
_SECRETS = "/api/v1/namespaces/shop/secrets"


def main() -> None:
    crds = [ROOT / "manifests/crds/external-secrets.yaml"]
    with rig.control_plane(crds) as cluster, Vault(cluster.folder) as vault:
        _populate(cluster, vault)
        flags = [f"--kubeconfig={cluster.kubeconfig}", "--controller-class=ours"]
        flags += [f"--client-qps={_QPS}", f"--client-burst={_BURST}"]
        command = (*rig.ON_THE_SERVER_CORE, *GATEHOUSE, "sync", "secrets", *flags)
        before = _calls(cluster)
        with Probed(cluster.folder, *command) as sync:
            seconds = _seconds_until_synced(cluster)
            calls, peak = _calls(cluster) - before, sync.peak_resident_mib
        conditions = [each["status"]["conditions"] for each in _items(cluster, f"{_KINDS}/externalsecrets")]
        assert [each[0]["reason"] for each in conditions] == ["SecretSynced"] * _COUNT
        assert sum(len(each["data"]) == 3 for each in _items(cluster, _SECRETS)) == _COUNT

    ratio = seconds / ((calls - _BURST) / _QPS)
    report("API calls for each ExternalSecret", f"{calls / _COUNT:.2f}", "<= 3.1", calls <= 3.1 * _COUNT)
    figure = f"{ratio:.2f}x ({seconds:.1f} s)"
    report(f"2,000 synced, against what {_QPS} calls a second allow", figure, "<= 1.1x", ratio <= 1.1)
    report("memory, at most", f"{peak:.0f} MiB", "<= 200 MiB", peak <= 200)
    exit_with_the_verdict()


def _populate(cluster: ControlPlane, vault: Vault) -> None:
    def manifest(kind: str, name: str, spec: Object) -> Object:
        return {"apiVersion": "external-secrets.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}

    cluster.create_namespace("shop")
    cluster.create(_SECRETS, {"metadata": {"name": "vault"}, "stringData": {"token": vault.token}})
    auth = {"tokenSecretRef": {"name": "vault", "key": "token"}}
    provider = {"vault": {"server": vault.url, "path": "secret", "auth": auth}}
    cluster.create(
        f"{_KINDS}/secretstores", manifest("SecretStore", "vault", {"controller": "ours", "provider": provider})
    )
    names = [f"app-{number}" for number in range(_COUNT)]
    for name in names:
        vault.put(name, user=name, password="x" * 32, certificate="x" * 2000)
    template = {"mergePolicy": "Merge", "data": {"user": "{{ .user | upper }}"}}
    spec = {"secretStoreRef": {"name": "vault"}, "target": {"template": template}}
    objects = (manifest("ExternalSecret", name, spec | {"dataFrom": [{"extract": {"key": name}}]}) for name in names)
    rig.create_all(cluster, f"{_KINDS}/externalsecrets", objects)


def _seconds_until_synced(cluster: ControlPlane) -> float:
    started, synced = time.monotonic(), set()
    with cluster.api.stream("GET", f"{_KINDS}/externalsecrets?watch=true&timeoutSeconds=600") as events:
        for line in events.iter_lines():
            obj = json.loads(line)["object"]
            if "refreshTime" in obj.get("status", {}):
                synced.add(obj["metadata"]["name"])
            if len(synced) == _COUNT:
                return time.monotonic() - started
    raise TimeoutError(f"only {len(synced)} were synced")


def _calls(cluster: ControlPlane) -> float:
    """As the API server counted them. Lists and watches fill the caches, and are not limited."""
    families = text_string_to_metric_families(cluster.api.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples if sample.name == "apiserver_request_total")
    kinds = ("secrets", "events", "externalsecrets", "secretstores")
    return sum(
        each.value
        for each in samples
        if each.labels["resource"] in kinds and each.labels["verb"] not in ("LIST", "WATCH")
    )


def _items(cluster: ControlPlane, path: str) -> list[Object]:
    return list(cluster.api.get(path).raise_for_status().json()["items"])


if __name__ == "__main__":
    main()
