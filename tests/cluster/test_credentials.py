"""Stored objects with credentials in the wrong places: nothing that Gatehouse writes about them holds one."""

import json

import pytest

from tests.support.commands import gatehouse
from tests.support.costly import DENIAL, costly_secret
from tests.support.credentials import EXAMPLES, leaks, planted, with_markers
from tests.support.paths import ROOT
from tests.support.rollout import install_report_crds, stored_reports
from tools.processes import wait_for
from tools.replica import Replica

PATHS = "/apis/external-secrets.io/v1/namespaces/shop/{}s"


@pytest.fixture(scope="module")
def stored(cluster):
    cluster.install_crds([ROOT / "examples/crds.yaml"])
    cluster.create_namespace("shop")
    examples = [each for each in EXAMPLES if each[0]["kind"] in ("SecretStore", "ExternalSecret")]
    objects = [obj for each in examples for obj in with_markers(*each) if isinstance(obj["spec"], dict)][::13]
    for index, obj in enumerate(objects):
        cluster.create(PATHS.format(obj["kind"].lower()), planted(obj, ("metadata", "name"), f"sample-{index}"))


def audit(cluster, *flags):
    return gatehouse("audit", f"--kubeconfig={cluster.kubeconfig}", *flags)


def test_none_is_in_a_report_a_condition_an_event_the_log_or_a_metric(cluster, stored, upstream_if_any, tmp_path):
    install_report_crds(cluster, upstream_if_any)
    with Replica(tmp_path, f"--kubeconfig={cluster.kubeconfig}", "--enable-policy-reports") as replica:
        reports = wait_for(lambda: stored_reports(cluster), "the Reports", timeout=90)
        wait_for(lambda: cluster.get("/api/v1/namespaces/shop/events")["items"], "an Event")
        metrics = replica.probe("/metrics").text
    objects = [obj for kind in ("secretstore", "externalsecret") for obj in cluster.get(PATHS.format(kind))["items"]]
    events = cluster.get("/api/v1/namespaces/shop/events")["items"]
    written = json.dumps([reports, events, [each.get("status") for each in objects]])
    assert "this string" in written
    assert not leaks(written + replica.log.read_text())
    assert not any(leaks(line.rpartition(" ")[0]) for line in metrics.splitlines())


def test_none_is_in_an_audit_or_a_snapshot(cluster, stored):
    said = audit(cluster).out
    assert "this string" in said and not leaks(said)
    taken = gatehouse("snapshot", f"--kubeconfig={cluster.kubeconfig}")
    assert "sample-" in taken.out and not leaks(taken.out + taken.err)


def test_audit_refuses_a_costly_object_and_judges_the_rest(cluster, stored):
    cluster.create(PATHS.format("externalsecret"), costly_secret())
    result = audit(cluster)
    assert result.code == 1
    assert DENIAL.search(result.out) and "[eso.vault-store]" in result.out
