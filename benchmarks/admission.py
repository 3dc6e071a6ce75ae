"""`make bench`: Gatehouse beside kopf and the least that a Python server can do. Only ratios within a run count."""

import argparse
import contextlib
import copy
import json
import os
import shutil
import socket
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx

from benchmarks import rig
from benchmarks.rig import POLICY, PROJECT, Load, Target
from benchmarks.targets import exit_with_the_verdict, report
from tools.controlplane import ControlPlane, Object
from tools.processes import Process, free_port, wait_for
from tools.replica import GATEHOUSE, Replica

_FLOOR, _REVIEW = Path(__file__).with_name("floor.py"), Path(__file__).with_name("review.json")
_CLASSES = "/apis/tailscale.com/v1alpha1/proxyclasses"
_CLIENT_QPS, _CLIENT_BURST = 50, 100
# The peers read no namespace, so these figures are of calls that need no read. benchmarks/creates.py has the reads.
_NO_READ = "--no-confirm-parents"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", type=Path, help="also draw the CPU for a call, as SVG")
    parser.add_argument("--quick", action="store_true", help="leave out the 50,000 namespaces")
    arguments = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("wrk is missing: apt-get install wrk")
    review = json.loads(_REVIEW.read_text())

    with rig.control_plane() as cluster:
        cluster.create_namespace("team-a", {PROJECT: "acme-prod"})
        rig.add_namespaces(cluster, range(5000))
        _start_up(cluster)
        with rig.gatehouse(cluster, _NO_READ) as gatehouse:
            loads = _beside_the_peers(cluster, gatehouse, review)
        _while_reconciling(cluster, review)
        if not arguments.quick:
            _with_ten_times_the_namespaces(cluster, review)
    if arguments.chart:
        from benchmarks.chart import draw

        draw(loads, arguments.chart)
    exit_with_the_verdict()


def _start_up(cluster: ControlPlane) -> None:
    seconds = []
    for _ in range(5):
        started = time.monotonic()
        with rig.gatehouse(cluster):
            seconds.append(time.monotonic() - started)
    ready = statistics.median(seconds)
    report("ready with 5,000 namespaces", f"{ready:.2f} s", "<= 2 s", ready <= 2)


@contextlib.contextmanager
def _peer(cluster: ControlPlane, gatehouse: Replica, script: Path) -> Iterator[tuple[Process, str]]:
    port = free_port()
    command = [*rig.ON_THE_SERVER_CORE, sys.executable, script, port, gatehouse.cert_dir]
    process = Process(
        command, cluster.folder / f"{script.stem}.log", os.environ | {"KUBECONFIG": str(cluster.kubeconfig)}
    )

    def listens() -> bool:
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port))

    try:
        process.wait_until(listens, f"{script.stem} was listening")
        yield process, f"https://127.0.0.1:{port}/mutate"
    finally:
        process.kill()


def _beside_the_peers(cluster: ControlPlane, gatehouse: Replica, review: Object) -> dict[str, Load]:
    with contextlib.ExitStack() as stack:
        client = stack.enter_context(gatehouse.client())
        kopf = stack.enter_context(_peer(cluster, gatehouse, Path(__file__).with_name("kopf_peer.py")))
        floor = stack.enter_context(_peer(cluster, gatehouse, _FLOOR))

        def targets(review: Object) -> list[Target]:
            return [
                Target("/mutate", gatehouse, f"{gatehouse.url}/mutate", review),
                Target("/validate", gatehouse, f"{gatehouse.url}/validate", _defaulted(review)),
                Target("floor", *floor, review),
            ]

        compared = [*targets(review), Target("kopf", *kopf, review)]
        loads = rig.compare(compared, client)
        for target in compared:
            cpu, rate, p99 = loads[target.name]
            report(
                target.name, f"{cpu:.0f} µs, {rate:,.0f}/s, p99 {p99:.1f} ms", f"{target.process.resident_mib:.0f} MiB"
            )
        memory = gatehouse.resident_mib
        report("resident with 5,000 namespaces, after that load", f"{memory:.1f} MiB", "<= 115 MiB", memory <= 115)
        _ratios_to_the_floor("2 KB", loads)
        for route in ("/mutate", "/validate"):
            ratio = loads[route].per_second / loads["kopf"].per_second
            report(f"{route}: rate against kopf", f"{ratio:.1f}x", ">= 4x", ratio >= 4)
        for shape, large in _large(review):
            _ratios_to_the_floor(f"100 KB of {shape}", rig.compare(targets(large), client, rounds=11))
    return loads


def _ratios_to_the_floor(body: str, loads: dict[str, Load]) -> None:
    for route in ("/mutate", "/validate"):
        ours, floor = loads[route].cpu_microseconds, loads["floor"].cpu_microseconds
        figure = f"{ours / floor:.2f}x ({ours:.0f} and {floor:.0f} µs)"
        report(f"{route}, {body}: CPU against the floor", figure, "<= 2.5x", ours <= 2.5 * floor)


def _defaulted(review: Object) -> Object:
    review = copy.deepcopy(review)
    review["request"]["object"]["metadata"]["annotations"] |= {PROJECT: "acme-prod", POLICY: "none"}
    return review


def _large(review: Object) -> Iterator[tuple[str, Object]]:
    nested, annotated = copy.deepcopy(review), copy.deepcopy(review)
    rules = [{"name": f"rule-{number}", "match": {"ports": [80, 443], "from": "10.0.0.0/8"}} for number in range(1500)]
    nested["request"]["object"]["spec"]["rules"] = rules
    annotated["request"]["object"]["metadata"]["annotations"] |= {f"example.com/{n}": "v" * 80 for n in range(1000)}
    yield from (("spec", nested), ("annotations", annotated))


def _proxy_class(number: int) -> Object:
    return {
        "apiVersion": "tailscale.com/v1alpha1",
        "kind": "ProxyClass",
        "metadata": {"name": f"class-{number}"},
        "spec": {"statefulSet": {"labels": {"number": str(number)}}},
    }


def _while_reconciling(cluster: ControlPlane, review: Object) -> None:
    rig.create_all(cluster, _CLASSES, map(_proxy_class, range(2000)))
    # It shares a core with wrk, whose waits for that core would otherwise count as our latency.
    cluster.yield_to_others()
    flags = (_NO_READ, f"--client-qps={_CLIENT_QPS}", f"--client-burst={_CLIENT_BURST}")
    with rig.gatehouse(cluster, *flags) as gatehouse, gatehouse.client() as client:
        started, target = time.monotonic(), Target("/mutate", gatehouse, f"{gatehouse.url}/mutate", review)
        rig.load(target, client, 30)
        took, allowed = _when_all_are_ready(cluster) - started, (2000 - _CLIENT_BURST) / _CLIENT_QPS
        cluster.delete(_CLASSES)
        rounds = [_p99_busy_and_idle(cluster, gatehouse, target, client) for _ in range(7)]
    report(
        "2,000 ProxyClasses to Ready, under that load", f"{took:.1f} s", f"{allowed:.0f} s + 10%", took <= allowed * 1.1
    )
    busy, idle = map(statistics.median, zip(*rounds, strict=True))
    report(
        "p99 while reconciling, against idle",
        f"{busy / idle:.2f}x ({busy:.1f} and {idle:.1f} ms)",
        "<= 2x",
        busy <= 2 * idle,
    )


def _when_all_are_ready(cluster: ControlPlane) -> float:
    """A list shows the moment at which it began, and takes a second or more to arrive."""

    def moment() -> float | None:
        asked = time.monotonic()
        return asked if _all_are_ready(cluster) else None

    return wait_for(moment, "every ProxyClass to be Ready", timeout=600)


def _all_are_ready(cluster: ControlPlane) -> bool:
    conditions = (each.get("status", {}).get("conditions", []) for each in (cluster.get(_CLASSES) or {})["items"])
    return all([each["status"] for each in listed] == ["True"] for listed in conditions)


def _p99_busy_and_idle(
    cluster: ControlPlane, gatehouse: Replica, target: Target, client: httpx.Client
) -> tuple[float, float]:
    """One right after the other, so that a noisy minute hits both."""
    rig.create_all(cluster, _CLASSES, map(_proxy_class, range(600)))
    reconciles = partial(gatehouse.metric, "gatehouse_reconciles_total", kind="ProxyClass", outcome="success")
    before, busy = reconciles(), rig.load(target, client, 4)
    if reconciles() - before < 3 * _CLIENT_QPS or _all_are_ready(cluster):
        sys.exit("the reconciler was not at work throughout the load, so that was no measure of it")
    _when_all_are_ready(cluster)
    idle = rig.load(target, client, 4)
    cluster.delete(_CLASSES)
    return busy.p99_milliseconds, idle.p99_milliseconds


def _with_ten_times_the_namespaces(cluster: ControlPlane, review: Object) -> None:
    with rig.gatehouse(cluster) as small:
        small_memory = small.resident_mib
    rig.add_namespaces(cluster, range(5000, 50_000))
    facts = cluster.folder / "facts.json"
    facts.write_text(json.dumps(cluster.get("/api/v1/namespaces/team-a")))
    pinned = (*rig.ON_THE_SERVER_CORE, *GATEHOUSE)
    with (
        rig.gatehouse(cluster, _NO_READ) as large,
        Replica(cluster.folder, f"--facts={facts}", command=pinned) as one,
        large.client() as client,
        ThreadPoolExecutor(2) as pool,
    ):
        # The first audit of so many namespaces lasts for several rounds, and its CPU is no call's.
        audited = {"kind": "audit", "outcome": "success"}
        wait_for(lambda: large.metric("gatehouse_reconciles_total", **audited), "the first audit", timeout=600)
        memory = large.resident_mib
        targets = [Target(name, each, f"{each.url}/mutate", review) for name, each in (("large", large), ("one", one))]
        # Both at once, since the machine's speed changes by more between two turns than this target allows.
        rounds = [list(pool.map(partial(rig.load, client=client), targets)) for _ in range(21)]
    ratio = statistics.median(many.cpu_microseconds / single.cpu_microseconds for many, single in rounds)
    many, single = (statistics.median(load.cpu_microseconds for load in each) for each in zip(*rounds, strict=True))
    figure = f"{ratio:.2f}x ({many:.0f} and {single:.0f} µs)"
    report("/mutate: CPU with 50,000 namespaces, against one", figure, "<= 1.1x", ratio <= 1.1)
    report(
        "resident with 50,000 namespaces",
        f"{memory:.0f} MiB, {(memory - small_memory) / 45 * 1.024:.2f} KiB for each more",
    )


if __name__ == "__main__":
    main()
