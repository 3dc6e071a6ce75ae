"""What one tenant's objects cost the others: heavy writes, and heavy objects at rest."""

import json
import time
from collections import Counter
from collections.abc import Callable

from benchmarks import rig
from benchmarks.rig import DRY_RUN_OF_A_TOPIC, PROJECT
from benchmarks.targets import exit_with_the_verdict, report
from tools.controlplane import ControlPlane, Object
from tools.heavy import worst_objects, writers
from tools.processes import wait_for
from tools.replica import Replica

_SECRETS = "/apis/external-secrets.io/v1/namespaces/{}/externalsecrets"
_LEASE = "/apis/coordination.k8s.io/v1/namespaces/default/leases/gatehouse.default"
_UNTHROTTLED = ("--client-qps=5000", "--client-burst=5000", "--no-enable-audit-reconciler")


def main() -> None:
    with rig.control_plane() as cluster:
        cluster.create_namespace("team-a", {PROJECT: "acme-prod"})
        for name in ("noisy-1", "noisy-2"):
            cluster.create_namespace(name, {PROJECT: "acme-noisy"})
        _beside_heavy_writers(cluster)
        _on_one_target(cluster)
        _with_heavy_stored_objects(cluster)
    with rig.control_plane() as cluster:
        _with_many_stored_objects(cluster)
    exit_with_the_verdict()


def _seconds(call: Callable[[], object]) -> float:
    started = time.monotonic()
    call()
    return time.monotonic() - started


def _beside_heavy_writers(cluster: ControlPlane) -> None:
    objects, review = worst_objects(), rig.review_of(rig.topic("team-a"))
    direct, through, exempt, probes = [], [], [], []
    with rig.gatehouse(cluster, "--enable-leader-election") as gatehouse, gatehouse.client() as client:

        def both_calls() -> None:
            for route in ("/mutate", "/validate"):
                assert client.post(route, json=review).json()["response"]["allowed"]

        gatehouse.register(cluster)
        term = wait_for(lambda: cluster.get(_LEASE), "the Lease")["spec"]
        with writers(cluster, ["noisy-1", "noisy-2"], objects) as writes:
            while len(writes) < 4 * len(objects):
                direct.append(_seconds(both_calls))
                through.append(
                    _seconds(lambda: cluster.create(DRY_RUN_OF_A_TOPIC.format("team-a"), rig.topic("team-a")))
                )
                exempt.append(
                    _seconds(lambda: cluster.create(DRY_RUN_OF_A_TOPIC.format("kube-system"), rig.topic("kube-system")))
                )
                probes.append(_seconds(lambda: gatehouse.probe("/healthz").raise_for_status()))
                time.sleep(0.02)
        unbroken = (cluster.get(_LEASE) or {})["spec"]["acquireTime"] == term["acquireTime"]
        unbroken = unbroken and "gave up leading" not in gatehouse.log.read_text()
    cluster.kubectl("delete", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "--all")

    for heavy in objects:
        answers = Counter(_answer(each.status, each.message) for each in writes if each.name == heavy.name)
        report(f"  {heavy.name}", ", ".join(f"{times} {answer}" for answer, times in answers.items()))
    failed = [write for write in writes if write.status not in (201, 403, 503)]
    report("heavy calls not answered inside their timeout", f"{len(failed)} of {len(writes)}", "0", not failed)
    for what, samples in (("both calls for an ordinary create", direct), ("/healthz", probes)):
        figure = f"{max(samples) * 1000:.0f} ms, of {len(samples)}"
        report(f"meanwhile, the longest wait for {what}", figure, "<= 250 ms", max(samples) <= 0.25)
    figure = f"{max(through) * 1000:.0f} and {max(exempt) * 1000:.0f} ms"
    report("  and through the API server, busy too, with and without us", figure)
    report("terms of leadership", "1" if unbroken else "several", "1", unbroken)


def _answer(status: int, message: str) -> str:
    return "too costly" if "too-costly" in message else {201: "admitted", 403: "denied"}.get(status, str(status))


def _external_secret(name: str, **spec: object) -> Object:
    spec = {"secretStoreRef": {"name": "vault"}, "data": [{"secretKey": "a", "remoteRef": {"key": "a"}}], **spec}
    return {"apiVersion": "external-secrets.io/v1", "kind": "ExternalSecret", "metadata": {"name": name}, "spec": spec}


def _wait_for_violations(
    gatehouse: Replica, rules: list[str], count: int, meanwhile: Callable[[], object] = lambda: None
) -> None:
    deadline, looked = time.monotonic() + 600, 0.0
    while time.monotonic() < deadline:
        meanwhile()
        time.sleep(0.01)
        # Seldom, since a scrape costs the replica time of its own.
        if time.monotonic() - looked > 0.5:
            looked = time.monotonic()
            if sum(gatehouse.metric("gatehouse_stored_violations", rule=rule) for rule in rules) >= count:
                return
    raise TimeoutError(f"{count} objects were not judged")


def _on_one_target(cluster: ControlPlane) -> None:
    """They arrive while the replica runs, so each could wake all that came before it."""
    cpu = []
    with rig.gatehouse(cluster, *_UNTHROTTLED) as gatehouse:
        idle = gatehouse.cpu_seconds
        for count in (1000, 2000):
            names = (f"rival-{number:04}" for number in range(count - 1000, count))
            rig.create_all(
                cluster, _SECRETS.format("noisy-1"), (_external_secret(name, target={"name": "one"}) for name in names)
            )
            _wait_for_violations(gatehouse, ["eso.target-owner"], count - 1)
            cpu.append(gatehouse.cpu_seconds - idle)
    figure = f"{cpu[1] / cpu[0]:.2f}x ({cpu[1]:.1f} and {cpu[0]:.1f} s)"
    report("CPU for 2,000 ExternalSecrets on one target, against 1,000", figure, "<= 2.4x", cpu[1] <= 2.4 * cpu[0])
    cluster.delete(_SECRETS.format("noisy-1"))


def _with_heavy_stored_objects(cluster: ControlPlane) -> None:
    data = [{"secretKey": f"key-{number}", "remoteRef": {"key": f"app/{number:06}"}} for number in range(17_000)]
    stored = [_external_secret(f"large-{number}", data=data) for number in range(150)]
    stored += [_external_secret(f"long-{number}", dataFrom=[{"find": {}}] * 100_000) for number in range(5)]
    for obj in stored:
        body = json.dumps(obj, separators=(",", ":"))
        cluster.api.post(
            _SECRETS.format("noisy-2"), content=body, headers={"Content-Type": "application/json"}
        ).raise_for_status()
    resident, together, waits = [], [], []
    with rig.gatehouse(cluster, *_UNTHROTTLED) as gatehouse:

        def sample() -> None:
            resident.append(gatehouse.peak_resident_mib)
            together.append(gatehouse.mib_with_children)
            waits.append(_seconds(lambda: gatehouse.probe("/healthz")))

        _wait_for_violations(gatehouse, ["eso.flood-gate", "too-costly"], len(stored), sample)
    peak = max(*resident, *together)
    figure = f"{peak:.0f} MiB ({max(resident):.0f} MiB itself)"
    report("at most, with 150 objects of 1 MB and 5 of 100,000 items", figure, "<= 250 MiB", peak <= 250)
    report("  meanwhile, the longest wait for /healthz", f"{max(waits) * 1000:.0f} ms", "<= 250 ms", max(waits) <= 0.25)


def _with_many_stored_objects(cluster: ControlPlane) -> None:
    """Each is just small enough to be kept. Half are in one namespace, and half are spread over a hundred."""
    count, data = (
        30_000,
        [{"secretKey": f"key-{n}", "remoteRef": {"key": f"app/{n:06}/" + "x" * 60}} for n in range(115)],
    )
    for name, share in [("noisy", count // 2), *((f"team-{number}", count // 200) for number in range(100))]:
        cluster.create_namespace(name)
        objects = (_external_secret(f"secret-{number}", data=data) for number in range(share))
        rig.create_all(cluster, _SECRETS.format(name), objects)
    with rig.gatehouse(cluster, *_UNTHROTTLED, "--enable-policy-reports") as gatehouse:
        _wait_for_violations(gatehouse, ["eso.flood-gate"], count)
        peak = gatehouse.peak_resident_mib
    report("at most, with 30,000 ExternalSecrets of 14 KB", f"{peak:.0f} MiB", "<= 250 MiB", peak <= 250)


if __name__ == "__main__":
    main()
