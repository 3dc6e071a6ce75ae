"""The costliest objects that an API server accepts for each pack, and writers that stream them."""

import itertools
import json
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from tools.controlplane import ControlPlane, Object

# An API server takes a body of 3 MiB.
_BYTES = 3_000_000


class Heavy(NamedTuple):
    name: str
    # With {} for the namespace.
    collection: str
    body: bytes


class Write(NamedTuple):
    name: str
    status: int
    message: str
    seconds: float


def _heavy(name: str, api_version: str, kind: str, spec: Object, *, namespaced: bool = True) -> Heavy:
    obj = {"apiVersion": api_version, "kind": kind, "metadata": {"name": "heavy"}, "spec": spec}
    plural = kind.lower().removesuffix("y") + ("ies" if kind.endswith("y") else "s")
    scope = "namespaces/{}/" if namespaced else ""
    return Heavy(name, f"/apis/{api_version}/{scope}{plural}", json.dumps(obj, separators=(",", ":")).encode())


def worst_objects() -> list[Heavy]:
    secrets, one_key = "external-secrets.io/v1", [{"secretKey": "a", "remoteRef": {"key": "a"}}]
    template = {"template": {"data": {"a": "{{.a}}" * (_BYTES // 6)}}}
    token = {"roles": ["Node"], "join_method": "iam", "allow": [{"aws_account": "1"}] * (_BYTES // 20)}
    routes = [f"10.{number >> 16}.{number >> 8 & 255}.{number & 255}/32" for number in range(_BYTES // 20)]
    regions = {"allowedPersistenceRegions": [{"aRef": {"name": "a"}}] * (_BYTES // 22)}
    return [
        _heavy("a million items of dataFrom", secrets, "ExternalSecret", {"dataFrom": [{}] * (_BYTES // 3)}),
        _heavy(
            "a duration of 3 MB", secrets, "ExternalSecret", {"data": one_key, "refreshInterval": "1s" * (_BYTES // 2)}
        ),
        _heavy("a template of 3 MB", secrets, "ExternalSecret", {"data": one_key, "target": template}),
        _heavy("150,000 allow rules", "resources.teleport.dev/v2", "TeleportProvisionToken", token),
        _heavy(
            "150,000 routes",
            "tailscale.com/v1alpha1",
            "Connector",
            {"subnetRouter": {"advertiseRoutes": routes}},
            namespaced=False,
        ),
        _heavy(
            "136,000 references",
            "pubsub.cnrm.cloud.google.com/v1beta1",
            "PubSubTopic",
            {"messageStoragePolicy": regions},
        ),
    ]


@contextmanager
def writers(cluster: ControlPlane, namespaces: Sequence[str], objects: Sequence[Heavy]) -> Iterator[list[Write]]:
    """One writer a namespace sends dry runs of the objects in turn, until the block ends. The list grows meanwhile."""
    writes: list[Write] = []
    stop = threading.Event()

    def write(namespace: str, first: int) -> None:
        with cluster.client(cluster.token) as client:
            for heavy in itertools.islice(itertools.cycle(objects), first, 1000):
                if stop.is_set():
                    return
                started, path = time.monotonic(), heavy.collection.format(namespace) + "?dryRun=All"
                answer = client.post(path, content=heavy.body, headers={"Content-Type": "application/json"})
                message = "" if answer.is_success else answer.json()["message"]
                writes.append(Write(heavy.name, answer.status_code, message, time.monotonic() - started))

    threads = [
        threading.Thread(target=write, args=(namespace, number * len(objects) // len(namespaces)))
        for number, namespace in enumerate(namespaces)
    ]
    for thread in threads:
        thread.start()
    try:
        yield writes
    finally:
        stop.set()
        for thread in threads:
            thread.join()
