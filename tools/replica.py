"""Runs `gatehouse serve` or `gatehouse sync` as a child process on loopback."""

import ssl
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tools.controlplane import ControlPlane
from tools.processes import Process, free_port, wait_for

GATEHOUSE = (sys.executable, "-m", "webhook")
_PROBES = httpx.Client(trust_env=False, timeout=30, limits=httpx.Limits(max_keepalive_connections=0))


class Probed(Process):
    """A command with probes. It starts at once, is ready on entering a `with` block, and is killed on leaving it."""

    def __init__(self, folder: Path, *command: object) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        metrics_address = f"127.0.0.1:{free_port()}"
        self.probes_url = f"http://{metrics_address}"
        super().__init__([*command, f"--metrics-addr={metrics_address}"], folder / f"gatehouse-{free_port()}.log")

    def prepare(self) -> None:
        self.wait_until(lambda: self.ready, "Gatehouse was ready")

    @property
    def ready(self) -> bool:
        try:
            return self.probe("/readyz").is_success
        except httpx.TransportError:
            return False

    def probe(self, path: str) -> httpx.Response:
        return _PROBES.get(self.probes_url + path)

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.probe("/metrics").text)
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


class Replica(Probed):
    def __init__(self, folder: Path, *flags: object, port: int = 0, command: Sequence[object] = GATEHOUSE) -> None:
        self.port = port or free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.cert_dir = folder / "certs"
        where = ["--bind-address=127.0.0.1", f"--port={self.port}", f"--cert-dir={self.cert_dir}"]
        super().__init__(folder, *command, "serve", *flags, *where)

    def tls_context(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.cert_dir / "ca.crt")

    def client(self) -> httpx.Client:
        return httpx.Client(base_url=self.url, verify=self.tls_context(), timeout=60, trust_env=False)

    def register(self, cluster: ControlPlane, *flags: object) -> None:
        """Applies `gatehouse registration`, and waits until the API server acts on it."""
        command = [*GATEHOUSE, "registration", f"--url={self.url}", f"--ca-file={self.cert_dir / 'ca.crt'}"]
        printed = subprocess.run([*command, *map(str, flags)], capture_output=True, text=True, check=True).stdout
        cluster.kubectl("apply", "-f", "-", stdin=printed)
        wait_until_registered(cluster)


def wait_until_registered(cluster: ControlPlane) -> None:
    """The validating configuration is applied last, and a Namespace is the one kind that needs no CRD."""
    annotations = {"cnrm.cloud.google.com/deletion-policy": "abandon"}
    namespace = {"metadata": {"name": "probe", "annotations": annotations}}
    wait_for(
        lambda: (
            "kcc.namespace"
            in cluster.api.post("/api/v1/namespaces?dryRun=All", json=namespace).headers.get("warning", "")
        ),
        "the API server to call the webhook",
    )
