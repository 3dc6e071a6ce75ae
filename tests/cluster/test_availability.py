"""Leaders that die, and an API server that goes away, under the chart's account."""

import contextlib
import signal

import pytest

from tests.support.installation import LEASE, Installation
from tests.support.objects import CLASSES, PROJECT, condition, resource, tailscale
from tests.support.paths import ROOT
from tests.support.proxy import Proxy
from tests.support.reviews import call, patched
from tests.support.stories import wait_for_a_leader
from tools.processes import free_port, wait_for
from webhook.kube.cache import STALE_MARGIN_SECONDS

# These tests call the replicas directly, so the API server must not depend on them. They look at the caches.
VALUES = {
    "failurePolicy": "Ignore",
    "settings": {"lease-duration": "6s", "watch-timeout": "2s", "shutdown-delay": "0s", "confirm-parents": False},
}
WINDOW = 2 + STALE_MARGIN_SECONDS


@pytest.fixture(scope="module")
def installed(cluster):
    cluster.install_crds([ROOT / "examples/crds.yaml", ROOT / "manifests/crds/tailscale.yaml"])
    return Installation(cluster, VALUES)


@pytest.fixture
def start(cluster, installed):
    with contextlib.ExitStack() as stack:

        def start_replica(*flags):
            network = stack.enter_context(Proxy.before(cluster))
            return stack.enter_context(installed.replica("--tls-mode=files", *flags, via=network)), network

        yield start_replica
    cluster.api.delete(LEASE)


def status_writes(network):
    return [request.at for request in network.writes if "/status" in request.path]


def project_for(replica):
    with replica.client() as client:
        return patched(resource(), call(client, "/mutate", resource()))["metadata"]["annotations"][PROJECT]


def cached_project(replica):
    """None if the answer took a live read."""
    reads = replica.metric("gatehouse_live_reads_total")
    project = project_for(replica)
    return project if replica.metric("gatehouse_live_reads_total") == reads else None


def namespace_cache_age(replica):
    return replica.metric("gatehouse_cache_age_seconds", kind="Namespace")


@pytest.mark.parametrize("fate", ["killed", "cut off", "cut off from its Lease", "frozen"])
def test_a_leader_is_replaced_and_two_never_write_at_once(cluster, start, fate):
    leader, leaders_network = start()
    wait_for_a_leader(cluster)
    follower, followers_network = start()
    name = fate.lower().replace(" ", "-")
    cluster.create(CLASSES, tailscale("ProxyClass", name))
    path = f"{CLASSES}/{name}"
    edits = iter(range(100_000))

    def keep_them_busy():
        cluster.patch(path, {"spec": {"statefulSet": {"labels": {"edit": str(next(edits))}}}})

    wait_for(lambda: keep_them_busy() or len(status_writes(leaders_network)) > 5, "the leader to work")
    assert status_writes(followers_network) == []
    if fate == "killed":
        leader.kill()
    elif fate == "frozen":
        leader.popen.send_signal(signal.SIGSTOP)
    else:
        leaders_network.drop = lambda request: fate == "cut off" or "/leases/" in request.path
    wait_for(lambda: keep_them_busy() or len(status_writes(followers_network)) > 5, "the follower to take over")

    if fate != "killed":
        leader.popen.send_signal(signal.SIGCONT)
        wait_for(lambda: leader.metric("gatehouse_leader") == 0, "the old leader to stand down")
        assert leader.ready
    wait_for(lambda: condition(cluster.get(path), "ProxyClassReady"), "the last edit to be reconciled")
    late = [at for at in status_writes(leaders_network) if at > min(status_writes(followers_network))]
    # No lease can recall a write that was frozen on its way out. Its old resourceVersion makes it fail.
    assert len(late) <= (1 if fate == "frozen" else 0)
    assert not [request for request in leaders_network.accepted if request.at in late]
    assert follower.metric("gatehouse_leader") == 1


def test_the_lease_is_released_on_exit(cluster, start):
    leader, _ = start("--lease-duration=1h")
    wait_for_a_leader(cluster)
    assert leader.terminate() == 0
    assert not cluster.get(LEASE)["spec"].get("holderIdentity")
    start()
    wait_for_a_leader(cluster)


def test_a_watch_that_went_silent_is_replaced(cluster, start):
    replica, network = start()
    wait_for(lambda: any("/namespaces?" in each.path and each.watches for each in network.requests), "the watch")
    network.hold = lambda request: request.watches
    wait_for(lambda: namespace_cache_age(replica) > 3, "the cache to age")
    cluster.patch("/api/v1/namespaces/shop", {"metadata": {"annotations": {PROJECT: "after-silence"}}})
    assert replica.ready

    # These connections stay open and say nothing for ever. Only new ones work.
    silent = set(network.requests)
    network.hold = lambda request: request.watches and request in silent
    wait_for(lambda: cached_project(replica) == "after-silence", "the cache to recover")


def test_past_the_window_a_default_needs_a_live_read_and_is_never_taken_from_the_stale_cache(cluster, start):
    replica, network = start()
    network.drop = lambda request: "/namespaces?" in request.path
    wait_for(lambda: namespace_cache_age(replica) > WINDOW, "the cache to be stale")
    cluster.patch("/api/v1/namespaces/shop", {"metadata": {"annotations": {PROJECT: "moved"}}})
    assert replica.ready and project_for(replica) == "moved"

    binding = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/gatehouse"
    subjects = cluster.get(binding)["subjects"]
    cluster.patch(binding, {"subjects": None})
    try:
        with replica.client() as client:
            status = wait_for(lambda: call(client, "/mutate", resource()).get("status"), "the access to be withdrawn")
    finally:
        cluster.patch(binding, {"subjects": subjects})
    assert status["code"] == 503 and "could not be read: 403" in status["message"]


def test_an_outage_leaves_replicas_ready_and_the_caches_recover_from_it(cluster, start):
    replica, network = start("--watch-timeout=5m")
    before = project_for(replica)
    cluster.stop_apiserver()
    wait_for(lambda: "watch failed" in replica.log.read_text(), "the outage to be noticed")
    assert replica.ready and project_for(replica) == before

    # Changed while Gatehouse cannot see it, and then forgotten by the API server's own cache: that is a 410.
    network.backends = [free_port()]
    cluster.start_apiserver()
    cluster.patch("/api/v1/namespaces/shop", {"metadata": {"annotations": {PROJECT: "after-restart"}}})
    cluster.stop_apiserver()
    cluster.start_apiserver()
    network.backends = [cluster.port]
    wait_for(lambda: cached_project(replica) == "after-restart", "the cache to recover")
    assert len([each for each in network.requests if "/namespaces?" in each.path and "limit=" in each.path]) >= 2
    wait_for_a_leader(cluster)
    assert replica.metric("gatehouse_task_restarts_total") == 0
