"""Each query of the dashboard, against a real Prometheus that scrapes a real replica."""

import json
import math

import httpx
import pytest

from tests.support.installation import CHART
from tests.support.objects import KCC, PROJECT, TOPICS, resource
from tests.support.paths import ROOT
from tests.support.reviews import admit
from tests.support.tools import require_binary
from tools.controlplane import ControlPlane
from tools.processes import Process, free_port, wait_for
from tools.replica import Replica

PANELS = json.loads((CHART / "files/dashboard.json").read_text())["panels"]
DENIED = resource(annotations={f"{KCC}deletion-policy": "keep"})
WARNED = resource(annotations={f"{KCC}deletion-polcy": "abandon"})
LAPSED = {"rules": ["*"], "mode": "warn", "reason": "the first week", "until": "2020-01-01"}


@pytest.fixture
def replica(tmp_path):
    require_binary("kube-apiserver")
    with ControlPlane(tmp_path) as cluster:
        cluster.install_crds([ROOT / "examples/crds.yaml"])
        cluster.create_namespace("shop", {PROJECT: "shop-prod"})
        cluster.create(TOPICS.format("shop"), DENIED)
        (config := tmp_path / "config.yaml").write_text(json.dumps({"exceptions": [LAPSED]}))
        with Replica(tmp_path, f"--kubeconfig={cluster.kubeconfig}", f"--config={config}") as replica:
            yield replica


@pytest.fixture
def query(replica, tmp_path):
    job = {"job_name": "gatehouse", "static_configs": [{"targets": [replica.probes_url.removeprefix("http://")]}]}
    (config := tmp_path / "prometheus.yaml").write_text(
        json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]})
    )
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={config}", f"--storage.tsdb.path={tmp_path / 'series'}", f"--web.listen-address={address}"]
    prometheus = Process([require_binary("prometheus"), *flags], tmp_path / "prometheus.log")
    api = httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=30)

    def is_ready():
        try:
            return api.get("/-/ready").is_success
        except httpx.TransportError:
            return False

    def query(expression):
        answer = api.get("/api/v1/query", params={"query": expression.replace("$__rate_interval", "1m")}).json()
        assert answer["status"] == "success", answer
        return [(each["metric"], float(each["value"][1])) for each in answer["data"]["result"]]

    try:
        prometheus.wait_until(is_ready, "Prometheus was ready")
        yield query
    finally:
        prometheus.kill()


def test_every_query_shows_what_the_replica_did(replica, query):
    def positive_series(target):
        with replica.client() as client:
            assert not admit(client, DENIED).allowed and admit(client, WARNED).warnings
        return [(labels, value) for labels, value in query(target["expr"]) if 0 < value < math.inf]

    shown = {}
    for panel in PANELS:
        for target in panel["targets"]:
            for labels, value in wait_for(lambda target=target: positive_series(target), target["expr"]):
                legend = target["legendFormat"]
                for name, text in labels.items():
                    legend = legend.replace("{{" + name + "}}", text)
                assert "{{" not in legend
                shown.setdefault(panel["title"], {})[legend] = value

    assert shown["Ready replicas"] == shown["Stored violations"] == shown["Lapsed exceptions"] == {"": 1}
    assert shown["Stored violations by rule"] == {"kcc.annotation-value": 1}
    assert list(shown["Denials by rule"]) == ["kcc.annotation-value"]
    assert list(shown["Warnings by rule"]) == ["kcc.annotation-hint"]
    assert "Namespace" in shown["Cache age"] and shown["Certificate expires in"][""] > 86400
