"""What the benchmarks share: a populated control plane, servers on one core, and wrk on another."""

import base64
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
import jsonpatch

from tools.binaries import ROOT
from tools.controlplane import ControlPlane, Object
from tools.processes import Process
from tools.replica import GATEHOUSE, Replica

PROJECT = "cnrm.cloud.google.com/project-id"
POLICY = "cnrm.cloud.google.com/management-conflict-prevention-policy"
SECONDS = 2
# With {} for the namespace.
DRY_RUN_OF_A_TOPIC = "/apis/pubsub.cnrm.cloud.google.com/v1beta1/namespaces/{}/pubsubtopics?dryRun=All"

_CRDS = (ROOT / "examples/crds.yaml", ROOT / "manifests/crds/tailscale.yaml")
_SERVER_CORE, *_OTHER_CORES = sorted(os.sched_getaffinity(0))
ON_THE_SERVER_CORE = ("taskset", "--cpu-list", str(_SERVER_CORE))


class Target(NamedTuple):
    name: str
    process: Process
    url: str
    review: Object


class Load(NamedTuple):
    cpu_microseconds: float
    per_second: float
    p99_milliseconds: float


@contextmanager
def control_plane(crds: Sequence[Path] = _CRDS) -> Iterator[ControlPlane]:
    """From here on, all but the server under test stays off that server's core."""
    if not _OTHER_CORES:
        sys.exit("this needs two cores")
    os.sched_setaffinity(0, _OTHER_CORES)
    with tempfile.TemporaryDirectory() as folder, ControlPlane(Path(folder)) as cluster:
        cluster.install_crds(crds)
        yield cluster


def gatehouse(cluster: ControlPlane, *flags: str) -> Replica:
    return Replica(
        cluster.folder, f"--kubeconfig={cluster.kubeconfig}", *flags, command=(*ON_THE_SERVER_CORE, *GATEHOUSE)
    )


def create_all(cluster: ControlPlane, path: str, objects: Iterable[Object]) -> None:
    with ThreadPoolExecutor(4) as pool:
        for _ in pool.map(lambda obj: bool(cluster.create(path, obj)), objects):
            pass


def add_namespaces(cluster: ControlPlane, numbers: range) -> None:
    """As `kubectl apply` leaves them: with a label, a project, and a copy of themselves in an annotation."""

    def namespace(number: int) -> Object:
        annotations = {PROJECT: f"project-{number}"}
        metadata = {"name": f"team-{number}", "labels": {"team": f"team-{number}"}, "annotations": annotations}
        obj = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        annotations["kubectl.kubernetes.io/last-applied-configuration"] = json.dumps(obj)
        return obj

    create_all(cluster, "/api/v1/namespaces", map(namespace, numbers))


def topic(namespace: str) -> Object:
    metadata = {"name": "orders", "namespace": namespace, "annotations": {"example.com/owner": "platform"}}
    return {
        "apiVersion": "pubsub.cnrm.cloud.google.com/v1beta1",
        "kind": "PubSubTopic",
        "metadata": metadata,
        "spec": {},
    }


def review_of(obj: Object, uid: str = "the-uid") -> Object:
    resource = {"group": "pubsub.cnrm.cloud.google.com", "version": "v1beta1", "resource": "pubsubtopics"}
    request = {"uid": uid, "operation": "CREATE", "resource": resource, "userInfo": {}, "object": obj}
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}


def patched(review: Object, response: Object) -> Object:
    patch = json.loads(base64.b64decode(response.get("patch", "W10=")))
    result: Object = jsonpatch.apply_patch(review["request"]["object"], patch)
    return result


def load(target: Target, client: httpx.Client, seconds: int = SECONDS) -> Load:
    """Checks one answer in full, then has wrk check that every answer under load is that one."""
    response = client.post(target.url, json=target.review).json()["response"]
    annotations = patched(target.review, response)["metadata"]["annotations"]
    if not response["allowed"] or (annotations.get(PROJECT), annotations.get(POLICY)) != ("acme-prod", "none"):
        sys.exit(f"{target.name} gave a wrong answer: {response}")
    expected = [response["uid"], "true", *filter(None, [response.get("patch")])]
    with tempfile.NamedTemporaryFile("w") as body:
        json.dump(target.review, body, separators=(",", ":"))
        body.flush()
        script = Path(__file__).with_name("load.lua")
        command = ["wrk", "-t1", "-c16", f"-d{seconds}s", f"-s{script}", target.url, "--", body.name, *expected]
        cpu_before = target.process.cpu_seconds
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    requests, microseconds, p99, failed = map(int, output.partition("RESULT")[2].split())
    if failed or not requests:
        sys.exit(f"{target.name} failed {failed} of {requests} calls")
    return Load((target.process.cpu_seconds - cpu_before) / requests * 1e6, requests / microseconds * 1e6, p99 / 1000)


def compare(targets: Sequence[Target], client: httpx.Client, rounds: int = 21) -> dict[str, Load]:
    """Medians over rounds in which the targets take turns, so that a noisy minute hits them all."""
    results = [[load(target, client) for target in targets] for _ in range(rounds)]
    return {
        target.name: Load(*map(statistics.median, zip(*loads, strict=True)))
        for target, loads in zip(targets, zip(*results, strict=True), strict=True)
    }
