"""One tenant's objects beside another's ordinary writes, with two replicas under the chart's account."""

import contextlib

import pytest

from tests.support.installation import LEASE, Installation
from tests.support.objects import external_secret
from tests.support.paths import ROOT
from tests.support.stories import events_about, wait_for_a_leader
from tools.heavy import worst_objects, writers
from tools.processes import wait_for

SECRETS = "/apis/external-secrets.io/v1/namespaces/noisy/externalsecrets"


@pytest.fixture(scope="module")
def installed(cluster):
    cluster.install_crds([ROOT / "examples/crds.yaml", ROOT / "manifests/crds/tailscale.yaml"])
    cluster.create_namespace("noisy")
    return Installation(cluster)


@pytest.fixture(scope="module")
def replicas(cluster, installed):
    with contextlib.ExitStack() as stack:
        stack.enter_context(installed.service)
        started = [stack.enter_context(installed.replica()) for _ in range(2)]
        installed.serve_from(*started)
        wait_for_a_leader(cluster)
        yield started


def test_heavy_writers_fail_no_ordinary_write_no_probe_and_no_term_of_leadership(cluster, installed, replicas):
    term, objects = cluster.get(LEASE)["spec"], worst_objects()
    with writers(cluster, ["noisy", "noisy"], objects) as writes:

        def each_was_sent():
            assert installed.is_defaulted() and all(replica.ready for replica in replicas)
            return {write.name for write in writes} == {heavy.name for heavy in objects}

        wait_for(each_was_sent, "each heavy object to be answered", timeout=200)

    # That each heavy call is also answered in time is a matter of speed, which benchmarks/tenants.py measures.
    assert [write for write in writes if write.status not in (201, 403, 503) and "deadline" not in write.message] == []
    assert sum(replica.metric("gatehouse_isolated_requests_total") for replica in replicas) >= len(objects)
    now = cluster.get(LEASE)["spec"]
    assert (now["holderIdentity"], now["acquireTime"]) == (term["holderIdentity"], term["acquireTime"])
    assert sum(replica.log.read_text().count("became the leader") for replica in replicas) == 1
    assert not any("gave up leading" in replica.log.read_text() for replica in replicas)


def test_a_large_stored_object_is_still_judged_and_follows_its_facts(cluster, replicas):
    def violations():
        return sum(replica.metric("gatehouse_stored_violations", rule="eso.flood-gate") for replica in replicas)

    data = [{"secretKey": f"key-{number}", "remoteRef": {"key": "a"}} for number in range(5000)]
    large = external_secret("large", "noisy", data=data)
    wait_for(lambda: cluster.api.post(SECRETS, json=large).is_success, "the large object to be admitted")
    [event] = wait_for(lambda: events_about(cluster, "large"), "an Event")
    assert "[eso.flood-gate]" in event["message"] and violations() == 1

    stores = SECRETS.replace("externalsecrets", "secretstores")
    store = {"apiVersion": "external-secrets.io/v1", "kind": "SecretStore", "metadata": {"name": "vault"}}
    cluster.create(stores, store | {"spec": {"provider": {"fake": {"data": []}}}})
    cluster.patch(f"{stores}/vault/status", {"status": {"conditions": [{"type": "Ready", "status": "True"}]}})
    wait_for(lambda: violations() == 0, "the gauge to clear")
