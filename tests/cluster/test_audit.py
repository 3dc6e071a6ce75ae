"""`gatehouse audit` and the Reports on a real API server, beyond the story of test_rollout.py."""

import json
from xml.etree import ElementTree

import pytest

from tests.support.commands import gatehouse
from tests.support.objects import CLASSES, KCC, PROJECT, TOPICS, resource, tailscale, token
from tests.support.paths import ROOT
from tests.support.rollout import found, install_report_crds, reported, stored_reports
from tests.support.stories import wait_for_rounds
from tools.processes import free_port, wait_for
from tools.replica import Replica
from webhook.kube import paging

SECRET_NAME = "s3cr3t-j01n-t0k3n-0123456789"
BROKEN = {f"{KCC}deletion-policy": "keep"}
RULE = "kcc.annotation-value"


@pytest.fixture(scope="module")
def audit(cluster):
    cluster.install_crds([ROOT / "examples/crds.yaml", ROOT / "manifests/crds/tailscale.yaml"])
    for team in ("bank", "shop"):
        cluster.create_namespace(team, {PROJECT: f"{team}-prod"})
        cluster.create(TOPICS.format(team), resource(namespace=team, name="sound"))
        cluster.create(TOPICS.format(team), resource(annotations=BROKEN, namespace=team, name="orders"))
    cluster.create(CLASSES, tailscale("ProxyClass", "odd", {"statefulSet": {"labels": {"bad key": "x"}}}))
    tokens = "/apis/resources.teleport.dev/v2/namespaces/bank/teleportprovisiontokens"
    cluster.create(tokens, token(SECRET_NAME, "bank", roles=[SECRET_NAME], join_method="token"))
    return lambda *flags, **how: gatehouse("audit", f"--kubeconfig={cluster.kubeconfig}", *flags, **how)


def test_it_pages_and_no_mark_on_an_object_hides_it(cluster, audit, monkeypatch):
    hidden = resource(annotations=BROKEN | {"gatehouse.internal/ignore": "true"}, name="zebra")
    cluster.create(TOPICS.format("shop"), hidden)
    monkeypatch.setattr(paging, "PAGE_SIZE", 1)
    result = audit("-n", "shop", "-o", "json")
    cluster.delete(TOPICS.format("shop") + "/zebra")
    assert found(result) == {("shop", name, RULE, "error") for name in ("orders", "zebra")}
    assert (result.code, result.err) == (1, "")


def test_every_format_names_the_objects_and_none_a_secret_name(audit):
    printed = {each: audit("-o", each).out for each in ("text", "json", "junit", "sarif", "github")}
    for text in printed.values():
        assert "orders" in text and "odd" in text and "(secret name)" in text and SECRET_NAME not in text
    assert " stored objects of 5 kinds: 3 errors, " in printed["text"].splitlines()[-1]
    assert len(json.loads(printed["sarif"])["runs"][0]["results"]) == len(json.loads(printed["json"])["findings"])
    assert ElementTree.fromstring(printed["junit"]).get("failures") == "3"


def test_warnings_fail_only_with_strict_and_a_terminal_gets_a_bar(audit, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    shown = audit("--mode=*=warn", terminal=True)
    assert shown.code == 0 and "Listing" in shown.err
    assert audit("--mode=*=warn", "--strict").code == 1


def test_it_names_each_kind_that_it_may_not_list_and_judges_the_rest(cluster, audit):
    cluster.kubectl("-n", "shop", "create", "serviceaccount", "team")
    cluster.kubectl("-n", "shop", "create", "role", "team", "--verb=get,list", "--resource=pubsubtopics,namespaces")
    cluster.kubectl("-n", "shop", "create", "rolebinding", "team", "--role=team", "--serviceaccount=shop:team")
    issued = cluster.create("/api/v1/namespaces/shop/serviceaccounts/team/token", {"spec": {}})["status"]["token"]
    kubeconfig = cluster.write_kubeconfig("team", issued)
    result = gatehouse("audit", f"--kubeconfig={kubeconfig}", "--namespace=shop", "-o", "json")
    assert result.code == 2 and found(result) == {("shop", "orders", RULE, "error")}
    gaps = [each["message"] for each in result.json["findings"] if each["severity"] == "unevaluated"]
    assert "this account may not list storagebuckets.storage.cnrm.cloud.google.com in shop" in gaps
    assert not [each for each in gaps if "namespaces" in each or "proxyclasses" in each or "sqlinstances" in each]


def test_a_missing_namespace_or_cluster_is_an_error_and_not_a_clean_result(cluster, audit):
    assert audit("-n", "shpo") == (2, "", 'gatehouse: namespace "shpo" was not found\n')
    nowhere = cluster.write_kubeconfig("nowhere", "token", url=f"https://127.0.0.1:{free_port()}")
    result = gatehouse("audit", f"--kubeconfig={nowhere}")
    assert (result.code, result.out) == (2, "") and "cannot be reached" in result.err


def test_reports_wait_for_their_crd_say_what_audit_says_and_then_rest(cluster, audit, upstream_if_any, tmp_path):
    flags = (f"--kubeconfig={cluster.kubeconfig}", "--enable-policy-reports", "--requeue-interval=1s")
    expected = found(audit("-o", "json"))
    with Replica(tmp_path, *flags) as replica:
        wait_for_rounds(replica, "audit", 2)
        install_report_crds(cluster, upstream_if_any)
        wait_for(lambda: reported(cluster) == expected, "the Reports")
        written = stored_reports(cluster)
        assert [each["kind"] for each in written] == ["Report", "Report", "ClusterReport"]
        assert SECRET_NAME not in json.dumps(written)
        assert not replica.metric("gatehouse_reconciles_total", outcome="error")

    # What goes while no replica runs is cleared by the next, which leaves the rest alone.
    cluster.delete(TOPICS.format("shop") + "/orders")
    with Replica(tmp_path, *flags) as replica:
        wait_for(lambda: len(stored_reports(cluster)) == 2, "the Report of shop to go")
        wait_for_rounds(replica, "audit", 3)
        assert stored_reports(cluster) == [written[0], written[2]]
