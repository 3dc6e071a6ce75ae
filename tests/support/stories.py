"""Steps that many tests on the real API server take."""

import uuid

from tests.support.objects import CLASSES, condition, tailscale
from tools.processes import wait_for


def wait_for_condition(cluster, path, type_, reason):
    def reached():
        found = condition(cluster.get(path), type_)
        return found if found.get("reason") == reason else None

    return wait_for(reached, f"{type_} of {path} to say {reason}")


def events_about(cluster, name):
    return cluster.get(f"/api/v1/events?fieldSelector=involvedObject.name={name}")["items"]


def set_condition(cluster, path, manager, **fields):
    """Writes one condition as another controller would: by read-modify-write, under its own name."""

    def written():
        obj = cluster.get(path)
        entry = {"message": "", "lastTransitionTime": "2026-01-01T00:00:00Z", **fields}
        entry["observedGeneration"] = obj["metadata"]["generation"]
        others = [each for each in obj.get("status", {}).get("conditions", []) if each["type"] != fields["type"]]
        obj["status"] = obj.get("status", {}) | {"conditions": [entry, *others]}
        response = cluster.api.put(f"{path}/status?fieldManager={manager}", json=obj)
        assert response.status_code in (200, 409), response.text
        return response.is_success

    wait_for(written, "a status write without a conflict")


def wait_for_a_leader(cluster):
    """Returns once a new ProxyClass has been reconciled."""
    name = f"probe-{uuid.uuid4().hex[:8]}"
    cluster.create(CLASSES, tailscale("ProxyClass", name))
    wait_for_condition(cluster, f"{CLASSES}/{name}", "ProxyClassReady", "ProxyClassValid")


def wait_for_rounds(gatehouse, kind, rounds):
    """With a short --requeue-interval, this shows that the reconciler has looked again, so silence means something."""
    target = gatehouse.metric("gatehouse_reconciles_total", kind=kind) + rounds
    wait_for(lambda: gatehouse.metric("gatehouse_reconciles_total", kind=kind) >= target, f"{rounds} more reconciles")


def through(proxy, cluster, token=None):
    """The flag that makes Gatehouse reach the API server through a proxy."""
    return f"--kubeconfig={cluster.write_kubeconfig(f'via-{proxy.port}', token or cluster.token, url=proxy.url)}"
