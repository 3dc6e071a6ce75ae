"""A create gets what its namespace says now, whatever the watch, a restore or the API server's queues do."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.installation import NAMESPACE, Installation
from tests.support.objects import ALLOWED, POLICY, PROJECT, TOPICS, resource
from tests.support.paths import ROOT
from tests.support.proxy import Proxy
from tests.support.reviews import call, patched
from tools.processes import wait_for

FLOW_CONTROL = "/apis/flowcontrol.apiserver.k8s.io/v1"
DRY_RUN = TOPICS.format("shop") + "?dryRun=All"


@pytest.fixture(scope="module")
def installed(cluster):
    cluster.install_crds([ROOT / "examples/crds.yaml"])
    installation = Installation(cluster)
    with installation.service:
        yield installation


@pytest.fixture
def annotate(cluster, installed):
    def write(annotations):
        cluster.patch("/api/v1/namespaces/shop", {"metadata": {"annotations": annotations}})

    yield write
    write({PROJECT: "shop-prod", POLICY: None, ALLOWED: None})


def test_behind_a_held_watch_every_create_gets_the_new_parent_policy_and_fence(cluster, installed, annotate):
    with Proxy.before(cluster) as network, installed.replica("--watch-timeout=1h", via=network) as replica:
        installed.serve_from(replica)
        network.hold = lambda request: "/namespaces?" in request.path
        for number, policy in enumerate(["resource", "none"] * 3):
            project = f"shop-{number}-prod"
            annotate({PROJECT: project, POLICY: policy, ALLOWED: project})
            with ThreadPoolExecutor(8) as pool:
                created = list(pool.map(lambda _: cluster.create(DRY_RUN, resource()), range(8)))
            assert [each["metadata"]["annotations"] for each in created] == [{PROJECT: project, POLICY: policy}] * 8
            # This one takes no default, and the cached namespace has no fence.
            outside = cluster.api.post(DRY_RUN, json=resource(annotations={PROJECT: "shop-prod", POLICY: "none"}))
            assert outside.status_code == 403 and "[kcc.allowed-projects]" in outside.text


def test_the_reads_do_not_queue_behind_the_writes_that_wait_for_them(cluster, installed):
    """All service accounts share a level of three seats, as they share `workload-low` by default."""
    queued = {"type": "Queue", "queuing": {}}
    limited = {"nominalConcurrencyShares": 1, "borrowingLimitPercent": 0, "limitResponse": queued}
    level = {"metadata": {"name": "accounts"}, "spec": {"type": "Limited", "limited": limited}}
    cluster.create(f"{FLOW_CONTROL}/prioritylevelconfigurations", level)
    accounts = {"kind": "Group", "group": {"name": "system:serviceaccounts"}}
    writes_and_reads = {"verbs": ["create", "get"], "apiGroups": ["*"], "resources": ["pubsubtopics", "namespaces"]}
    rule = {"subjects": [accounts], "resourceRules": [writes_and_reads | {"namespaces": ["*"], "clusterScope": True}]}
    spec = {"priorityLevelConfiguration": {"name": "accounts"}, "matchingPrecedence": 1000, "rules": [rule]}
    schema = cluster.create(f"{FLOW_CONTROL}/flowschemas", {"metadata": {"name": "accounts"}, "spec": spec})
    cluster.kubectl("create", "serviceaccount", "writer", "-n", NAMESPACE)
    binding = ("writer", "--clusterrole=cluster-admin", f"--serviceaccount={NAMESPACE}:writer")
    cluster.kubectl("create", "clusterrolebinding", *binding)
    token = cluster.kubectl("create", "token", "writer", "-n", NAMESPACE).stdout.strip()

    with installed.replica() as replica, cluster.client(token) as writer, cluster.client(installed.token) as gatehouse:

        def shares_the_level(client):
            answer = client.get("/api/v1/namespaces/shop")
            return answer.is_success and answer.headers["X-Kubernetes-PF-FlowSchema-UID"] == schema["metadata"]["uid"]

        def refusals(count, timeout):
            with ThreadPoolExecutor(count) as pool:
                answers = pool.map(lambda _: writer.post(f"{DRY_RUN}&timeout={timeout}", json=resource()), range(count))
                return [answer.text for answer in answers if not answer.is_success]

        installed.serve_from(replica)
        wait_for(lambda: shares_the_level(writer), "the writers' level to be in force")
        assert refusals(40, "60s") == []

        installed.helm("upgrade", {"flowControl": {"enabled": False}})
        wait_for(lambda: shares_the_level(gatehouse), "our own level to be gone")
        wait_for(lambda: any("could not be read" in each for each in refusals(12, "3s")), "the writes to deadlock")
    cluster.delete(f"{FLOW_CONTROL}/flowschemas/accounts")


def test_the_cache_recovers_from_a_restore_of_etcd_that_sets_the_revision_back(cluster, installed, annotate):
    with installed.replica("--no-confirm-parents", "--tls-mode=files") as replica, replica.client() as client:

        def cached_project():
            reads = replica.metric("gatehouse_live_reads_total")
            project = patched(resource(), call(client, "/mutate", resource()))["metadata"]["annotations"][PROJECT]
            return replica.metric("gatehouse_live_reads_total") == reads and project

        backup = cluster.back_up()
        for number in range(200):
            annotate({PROJECT: f"after-the-backup-{number}"})
        wait_for(lambda: cached_project() == "after-the-backup-199", "the cache to follow")
        cluster.restore(backup)
        wait_for(lambda: cached_project() == "shop-prod", "the cache to go back too")
