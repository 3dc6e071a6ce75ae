"""How long `gatehouse sync secrets` takes to fill 2,000 Secrets from a real Vault, in how much memory, and what
slow and dead stores cost the others.
"""

import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client.parser import text_string_to_metric_families

from benchmarks import rig
from benchmarks.targets import exit_with_the_verdict, report
from tools.binaries import ROOT
from tools.controlplane import ControlPlane, Object
from tools.processes import wait_for
from tools.replica import GATEHOUSE, Probed
from tools.vault import Vault

_COUNT, _QPS, _BURST = 2000, 200, 100
_SLOW_SECONDS, _ON_THE_SLOW_STORE, _DEAD_STORES = 5, 40, 16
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
            delay = _seconds_beside_slow_stores(cluster, vault)

    ratio = seconds / ((calls - _BURST) / _QPS)
    report("API calls for each ExternalSecret", f"{calls / _COUNT:.2f}", "<= 3.1", calls <= 3.1 * _COUNT)
    figure = f"{ratio:.2f}x ({seconds:.1f} s)"
    report(f"2,000 synced, against what {_QPS} calls a second allow", figure, "<= 1.1x", ratio <= 1.1)
    report("memory, at most", f"{peak:.0f} MiB", "<= 200 MiB", peak <= 200)
    beside = f"a new store and its Secret, beside a store that takes {_SLOW_SECONDS} s and {_DEAD_STORES} dead ones"
    report(beside, f"{delay:.2f} s", "<= 2 s", delay <= 2)
    exit_with_the_verdict()


def _manifest(kind: str, name: str, spec: Object) -> Object:
    return {"apiVersion": "external-secrets.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def _add_store(cluster: ControlPlane, name: str, url: str) -> None:
    auth = {"tokenSecretRef": {"name": "vault", "key": "token"}}
    spec = {"controller": "ours", "provider": {"vault": {"server": url, "path": "secret", "auth": auth}}}
    cluster.create(f"{_KINDS}/secretstores", _manifest("SecretStore", name, spec))


def _add_external_secret(cluster: ControlPlane, name: str, store: str) -> None:
    spec = {"secretStoreRef": {"name": store}, "dataFrom": [{"extract": {"key": "app-0"}}]}
    cluster.create(f"{_KINDS}/externalsecrets", _manifest("ExternalSecret", name, spec))


def _populate(cluster: ControlPlane, vault: Vault) -> None:
    cluster.create_namespace("shop")
    cluster.create(_SECRETS, {"metadata": {"name": "vault"}, "stringData": {"token": vault.token}})
    _add_store(cluster, "vault", vault.url)
    names = [f"app-{number}" for number in range(_COUNT)]
    for name in names:
        vault.put(name, user=name, password="x" * 32, certificate="x" * 2000)
    template = {"mergePolicy": "Merge", "data": {"user": "{{ .user | upper }}"}}
    spec = {"secretStoreRef": {"name": "vault"}, "target": {"template": template}}
    objects = (_manifest("ExternalSecret", name, spec | {"dataFrom": [{"extract": {"key": name}}]}) for name in names)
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


class _SlowStore(BaseHTTPRequestHandler):
    """Passes its probe at once, and is slow over each read."""

    is_reading = threading.Event()

    def do_GET(self) -> None:
        if "/secret/" in self.path:
            self.is_reading.set()
            time.sleep(_SLOW_SECONDS)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"data": {"data": {"user": "slow"}, "metadata": {}}}')

    def log_message(self, *_: object) -> None:
        pass


def _seconds_beside_slow_stores(cluster: ControlPlane, vault: Vault) -> float:
    """The longest of five tries, all in one namespace. A dead store takes a connection and never answers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _SlowStore) as slow, socket.create_server(("127.0.0.1", 0)) as dead:
        threading.Thread(target=slow.serve_forever, daemon=True).start()
        _add_store(cluster, "slow", f"http://127.0.0.1:{slow.server_port}")
        for number in range(_ON_THE_SLOW_STORE):
            _add_external_secret(cluster, f"slow-{number}", "slow")
        wait_for(_SlowStore.is_reading.is_set, "a read of the slow store")
        for number in range(_DEAD_STORES):
            _add_store(cluster, f"dead-{number}", f"http://127.0.0.1:{dead.getsockname()[1]}")
            _add_external_secret(cluster, f"dead-{number}", f"dead-{number}")
        seconds = max(_seconds_for_a_new_store(cluster, vault, f"sound-{number}") for number in range(5))
        slow.shutdown()
    return seconds


def _seconds_for_a_new_store(cluster: ControlPlane, vault: Vault, name: str) -> float:
    started = time.monotonic()
    _add_store(cluster, name, vault.url)
    _add_external_secret(cluster, name, name)
    wait_for(lambda: cluster.get(f"{_SECRETS}/{name}"), "the Secret", timeout=300)
    return time.monotonic() - started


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
