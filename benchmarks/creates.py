"""What it costs a create that its namespace is read live, through the API server."""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks import rig
from benchmarks.rig import PROJECT
from benchmarks.targets import exit_with_the_verdict, report
from tools.controlplane import ControlPlane, checked
from tools.replica import Replica

# The machine's speed changes from one second to the next, so the rounds are many and short.
_ROUNDS, _CREATES_A_ROUND = 40, 50
_WRITERS, _CREATES_A_WRITER = 16, 100


def main() -> None:
    with rig.control_plane() as cluster:
        cluster.create_namespace("team-a", {PROJECT: "acme-prod"})
        with rig.gatehouse(cluster) as reading, rig.gatehouse(cluster, "--no-confirm-parents") as caching:
            _alone(cluster, reading, caching)
            _in_a_burst(cluster, reading)
    exit_with_the_verdict()


def _create(client: httpx.Client, namespace: str) -> float:
    """The milliseconds that it took."""
    started = time.perf_counter()
    stored = checked(client.post(rig.DRY_RUN_OF_A_TOPIC.format(namespace), json=rig.topic(namespace)))
    took = time.perf_counter() - started
    if (PROJECT in stored["metadata"]["annotations"]) != (namespace == "team-a"):
        sys.exit(f"a create in {namespace} gave {stored['metadata']}")
    return took * 1000


def _alone(cluster: ControlPlane, reading: Replica, caching: Replica) -> None:
    samples: dict[Replica | None, list[float]] = {reading: [], caching: [], None: []}
    for _ in range(_ROUNDS):
        for replica in (reading, caching):
            _hand_over_to(cluster, replica)
            samples[replica] += [_create(cluster.api, "team-a") for _ in range(_CREATES_A_ROUND)]
        # Gatehouse is not called for kube-system.
        samples[None] += [_create(cluster.api, "kube-system") for _ in range(_CREATES_A_ROUND)]
    read, cached, exempt = map(statistics.median, samples.values())
    report("a dry-run create without Gatehouse", f"{exempt:.1f} ms")
    figure = f"{read / cached:.2f}x ({read:.1f} and {cached:.1f} ms)"
    report("a lone create with a live read, against one from the cache", figure, "<= 1.6x", read <= 1.6 * cached)


def _in_a_burst(cluster: ControlPlane, replica: Replica) -> None:
    def write(_: int) -> None:
        with cluster.client(cluster.token) as client:
            for _ in range(_CREATES_A_WRITER):
                _create(client, "team-a")

    _hand_over_to(cluster, replica)
    before = replica.metric("gatehouse_live_reads_total")
    with ThreadPoolExecutor(_WRITERS) as pool:
        list(pool.map(write, range(_WRITERS)))
    reads = (replica.metric("gatehouse_live_reads_total") - before) / (_WRITERS * _CREATES_A_WRITER)
    report(f"reads for each create, with {_WRITERS} writers in one namespace", f"{reads:.2f}", "<= 0.5", reads <= 0.5)


def _hand_over_to(cluster: ControlPlane, replica: Replica) -> None:
    def calls() -> float:
        return replica.metric("gatehouse_admission_requests_total", route="validate", kind="PubSubTopic")

    before = calls()
    replica.register(cluster)
    replica.wait_until(lambda: _create(cluster.api, "team-a") and calls() > before, "the API server called it")


if __name__ == "__main__":
    main()
