"""What is already stored was never admitted by us. Whatever it is, it costs only itself."""

import sys

import pytest

from tests.support.objects import KCC, TOPICS, external_secret, resource
from tests.support.paths import ROOT
from tests.support.rollout import install_report_crds
from tests.support.stories import events_about
from tools.processes import wait_for
from tools.replica import Replica
from webhook.controller.reports import REPORT

SECRETS = "/apis/external-secrets.io/v1/namespaces/{}/externalsecrets"


@pytest.fixture(scope="module", autouse=True)
def installed(cluster):
    cluster.install_crds([ROOT / "examples/crds.yaml"])
    install_report_crds(cluster, None)
    for name in ("noisy", "quiet"):
        cluster.create_namespace(name)


# Gatehouse, whose children hang or are killed while a file of that name is in the folder that it is given.
WITH_ILL_CHILDREN = """
import os, pathlib, signal, sys, time
from webhook.cli.main import main

folder, parent = pathlib.Path(sys.argv.pop(1)), os.getpid()

def fall_ill():
    while (folder / "hang").exists() and os.getppid() == parent:
        time.sleep(0.01)
    if (folder / "killed").exists():
        os.kill(os.getpid(), signal.SIGKILL)

os.register_at_fork(after_in_child=fall_ill)
main()
"""


def replica(cluster, *flags, **options):
    return Replica(cluster.folder, f"--kubeconfig={cluster.kubeconfig}", *flags, **options)


def test_an_object_of_any_depth_is_judged_and_ends_no_task(cluster):
    """Python decodes some depths that it then cannot encode, and which those are depends on the stack."""
    depths = [300, *range(900, 1001, 10), 5000]
    for depth in depths:
        obj = external_secret(f"deep-{depth}", "noisy", refreshInterval="1d", deep="DEEP")
        body = cluster.api.build_request("POST", "", json=obj).content.replace(b'"DEEP"', b"[" * depth + b"]" * depth)
        headers = {"Content-Type": "application/json"}
        assert cluster.api.post(SECRETS.format("noisy"), content=body, headers=headers).is_success
    with replica(cluster) as gatehouse:
        wait_for(lambda: all(events_about(cluster, f"deep-{depth}") for depth in depths), "an Event for each")
        assert gatehouse.metric("gatehouse_task_restarts_total") == 0
    cluster.api.delete(SECRETS.format("noisy")).raise_for_status()


def test_children_that_hang_or_are_killed_hold_up_no_other_teams_report_and_end_no_task(cluster, tmp_path):
    def reported(namespace):
        report = cluster.get(f"/apis/{REPORT.api_version}/namespaces/{namespace}/reports/gatehouse") or {}
        return {each["resources"][0]["name"] for each in report.get("results", ())}

    faulty = {f"{KCC}deletion-policy": "Abandon"}
    costly = {f"k{number}": "v" for number in range(50_000)}
    # The API server lists by namespace, so the costly ones come first.
    for number in range(3):
        topic = resource(annotations=faulty, labels=costly, namespace="noisy", name=f"costly-{number}")
        cluster.create(TOPICS.format("noisy"), topic)
    cluster.create(TOPICS.format("quiet"), resource(annotations=faulty, namespace="quiet"))

    for illness in ("hang", "killed"):
        (tmp_path / illness).touch()
    command = (sys.executable, "-c", WITH_ILL_CHILDREN, tmp_path)
    with replica(cluster, "--enable-policy-reports", command=command) as gatehouse:
        wait_for(lambda: reported("quiet"), "the other team's Report")
        assert not reported("noisy")
        (tmp_path / "hang").unlink()
        wait_for(lambda: gatehouse.log.read_text().count("ended with -9") > 5, "six children to be killed")
        (tmp_path / "killed").unlink()
        wait_for(lambda: len(reported("noisy")) == 3, "the costly objects to be tried again")
        assert gatehouse.ready and gatehouse.metric("gatehouse_task_restarts_total") == 0


def test_objects_that_find_no_room_in_memory_are_still_judged(cluster):
    data = [{"secretKey": f"key-{number}", "remoteRef": {"key": "x" * 700}} for number in range(19)]
    count = 750
    for number in range(count):
        cluster.create(SECRETS.format("noisy"), external_secret(f"many-{number}", "noisy", data=data))

    def reads():
        lines = cluster.api.get("/metrics").text.splitlines()
        wanted = ("apiserver_request_total{", 'resource="externalsecrets"', 'verb="GET"')
        return sum(float(line.split()[-1]) for line in lines if all(each in line for each in wanted))

    with replica(cluster, "--client-qps=5000", "--client-burst=5000") as gatehouse:
        wait_for(lambda: gatehouse.metric("gatehouse_stored_violations", rule="eso.flood-gate") == count, "each", 120)
    assert 0 < reads() < count / 2
