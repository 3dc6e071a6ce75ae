"""How long another team's create waits while one tenant floods a replica, for each way of slicing the flood."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import rig
from benchmarks.rig import PROJECT
from benchmarks.targets import exit_with_the_verdict, report
from tools.controlplane import ControlPlane, Object
from tools.replica import Replica
from webhook.server.limits import LIVE_READ_SECONDS

_CONNECTIONS, _SECONDS = 100, 7
# Within these bounds, the opening lasts until every connection has made its TLS handshake and begun a request. A
# handshake comes before any request, so it cannot be charged to a tenant.
_SHORTEST_OPENING, _LONGEST_OPENING = 1, 1.5
# A flood's calls may all be waiting for their turn, which they do for up to 2 s. wrk's clock counts whole seconds.
_LONGEST_SILENCE = 3


class _Flood(NamedTuple):
    name: str
    spec: Object
    namespaces: int = 1
    users: int = 1
    # Of PubSubTopics to /mutate, each of which needs a live read. Otherwise of ExternalSecrets to /validate.
    reads: bool = False


def main() -> None:
    with rig.control_plane() as cluster:
        cluster.create_namespace("team-a", {PROJECT: "acme-prod"})
        for number in range(100):
            cluster.create_namespace(f"noisy-{number}", {PROJECT: "acme-noisy"})
        with rig.gatehouse(cluster) as gatehouse:
            gatehouse.register(cluster)
            for flood in _floods():
                _beside(flood, cluster, gatehouse)
                # The calls that a flood leaves behind end within this time. Until then they would add to the next.
                time.sleep(LIVE_READ_SECONDS)
    exit_with_the_verdict()


def _floods() -> Iterator[_Flood]:
    def template(size: int) -> Object:
        data = [{"secretKey": "a", "remoteRef": {"key": "a"}}]
        return {"data": data, "target": {"template": {"data": {"a": "{{.a}}" * (size // 6)}}}}

    for size in (200, 2_000, 14_000, 100_000, 250_000, 1_000_000, 3_000_000):
        yield _Flood(f"templates of {size:,} bytes", template(size))
    yield _Flood("3,000,000 bytes that are cheap to judge", {**template(6), "padding": "x" * 3_000_000})
    yield _Flood("14,000 bytes, from 100 users", template(14_000), users=100)
    yield _Flood("14,000 bytes, in 100 namespaces", template(14_000), namespaces=100)
    yield _Flood("creates that read 100 namespaces", {}, namespaces=100, reads=True)


def _reviews(flood: _Flood, folder: Path) -> Iterator[Path]:
    """In the API server's order of fields. One user is the one who also writes the ordinary create."""
    kind = {"group": "external-secrets.io", "version": "v1", "kind": "ExternalSecret"}
    if flood.reads:
        kind = {"group": "pubsub.cnrm.cloud.google.com", "version": "v1beta1", "kind": "PubSubTopic"}
    for number in range(max(flood.namespaces, flood.users)):
        namespace = f"noisy-{number % flood.namespaces}"
        user = "admin" if flood.namespaces == flood.users else f"user-{number % flood.users}"
        obj = {"metadata": {"name": "flood", "namespace": namespace}, "spec": flood.spec}
        request = {"uid": "flood", "kind": kind, "namespace": namespace, "userInfo": {"username": user}, "object": obj}
        path = folder / f"flood-{number}.json"
        path.write_text(
            json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
        )
        yield path


def _beside(flood: _Flood, cluster: ControlPlane, gatehouse: Replica) -> None:
    """The flood goes straight to the replica. Through the API server, it would use up that server's core first."""
    options = [
        "-t1",
        f"-c{_CONNECTIONS}",
        f"-d{_SECONDS}s",
        "--timeout=5s",
        f"-s{Path(__file__).with_name('flood.lua')}",
    ]
    (all_open := cluster.folder / "all-open").unlink(missing_ok=True)
    arguments = map(str, (_CONNECTIONS, all_open, *_reviews(flood, cluster.folder)))
    opening, waits, begun = list[float](), list[float](), time.monotonic()
    # wrk shares a core with the API server, whose waits for that core would otherwise count as ours.
    route = "mutate" if flood.reads else "validate"
    command = ["nice", "-19", "wrk", *options, f"{gatehouse.url}/{route}?timeout=5s", "--", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
        while wrk.poll() is None:
            started = time.monotonic()
            is_opening = started - begun < (_SHORTEST_OPENING if all_open.exists() else _LONGEST_OPENING)
            stored = cluster.create(rig.DRY_RUN_OF_A_TOPIC.format("team-a"), rig.topic("team-a"))
            (opening if is_opening else waits).append(time.monotonic() - started)
            if stored["metadata"]["annotations"][PROJECT] != "acme-prod":
                sys.exit(f"a create gave {stored['metadata']}")
            time.sleep(0.02)
        judged, shed, failed, silent_seconds = map(int, wrk.communicate()[0].partition("RESULT")[2].split())
    if judged + shed <= _CONNECTIONS or silent_seconds > _LONGEST_SILENCE:
        sys.exit(f"the flood of {flood.name} died down after {judged + shed} calls")
    figure = f"{max(waits) * 1000:.0f} ms, of {len(waits)}"
    report(f"the longest create beside {flood.name}", figure, "<= 250 ms", max(waits) <= 0.25)
    report("  while its connections open", f"{max(opening) * 1000:.0f} ms, of {len(opening)}")
    report(
        "  the flood's calls: judged, shed, and without a review",
        f"{judged}, {shed}, {failed}",
        "none without",
        not failed,
    )


if __name__ == "__main__":
    main()
