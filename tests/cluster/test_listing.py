"""`audit` and `snapshot` on a real API server that cannot answer every call."""

import pytest

from tests.support.commands import gatehouse
from tests.support.objects import KCC, PROJECT, TOPICS, resource
from tests.support.paths import ROOT
from tests.support.proxy import Proxy
from tests.support.rollout import found
from tests.support.tools import require_binary
from tools.controlplane import ControlPlane
from tools.processes import wait_for
from webhook.kube import paging

NAMES = ("a", "b", "c")
FAULTS = {("shop", name, "kcc.annotation-value", "error") for name in NAMES}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require_binary("kube-apiserver")
    flags = ("--watch-cache=false", "--etcd-compaction-interval=1s")
    with ControlPlane(tmp_path_factory.mktemp("cluster"), *flags) as cluster:
        cluster.install_crds([ROOT / "examples/crds.yaml"])
        cluster.create_namespace("shop", {PROJECT: "shop-prod"})
        for name in NAMES:
            cluster.create(TOPICS.format("shop"), resource(annotations={f"{KCC}deletion-policy": "keep"}, name=name))
        yield cluster


def with_an_expired_list(cluster, monkeypatch, plural, *arguments):
    """Runs a command, and holds back the first page of one list until etcd has been compacted."""
    monkeypatch.setattr(paging, "FIRST_PAGE_SIZE", 1)
    held = []

    def expire(request):
        if f"/{plural}?" in request.path and not held:
            held.append(request)
            query = {"limit": 1, "continue": cluster.get("/api/v1/namespaces?limit=1")["metadata"]["continue"]}
            wait_for(lambda: cluster.api.get("/api/v1/namespaces", params=query).status_code == 410, "a compaction")

    with Proxy.before(cluster) as proxy:
        proxy.answered = expire
        result = gatehouse(*arguments, "--kubeconfig", cluster.write_kubeconfig("slow", cluster.token, url=proxy.url))
    assert any(f"/{plural}?" in each.path for each in set(proxy.requests) - set(proxy.accepted))
    return result


def test_audit_lists_again_and_reports_each_object_once(cluster, monkeypatch):
    result = with_an_expired_list(cluster, monkeypatch, "pubsubtopics", "audit", "-o", "json")
    assert (result.code, found(result), len(result.json["findings"])) == (1, FAULTS, len(FAULTS))


def test_snapshot_lists_again(cluster, monkeypatch):
    whole = gatehouse("snapshot", "--kubeconfig", cluster.kubeconfig)
    assert with_an_expired_list(cluster, monkeypatch, "namespaces", "snapshot") == (0, whole.out, "")


def test_a_broken_api_service_is_named_and_the_rest_is_read(cluster):
    spec = {"group": "tailscale.com", "version": "v1alpha1", "groupPriorityMinimum": 1, "versionPriority": 1}
    spec["service"] = {"namespace": "shop", "name": "absent"}
    services = "/apis/apiregistration.k8s.io/v1/apiservices"
    cluster.create(services, {"metadata": {"name": "v1alpha1.tailscale.com"}, "spec": spec})
    wait_for(lambda: cluster.api.get("/apis/tailscale.com/v1alpha1").status_code == 503, "the API was broken")
    audit = gatehouse("audit", "-o", "json", "--kubeconfig", cluster.kubeconfig)
    snapshot = gatehouse("snapshot", "--kubeconfig", cluster.kubeconfig)
    cluster.delete(f"{services}/v1alpha1.tailscale.com")

    named = "the API tailscale.com/v1alpha1 is not available: 503"
    assert (audit.code, found(audit), audit.out.count(named)) == (2, FAULTS, 1)
    assert (snapshot.code, snapshot.err.count(named)) == (2, 1)
    assert "shop" in [each["metadata"]["name"] for each in snapshot.json["items"]]
