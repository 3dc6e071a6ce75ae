"""The chart's own objects on a control plane. No pod runs there, so the replicas are local processes."""

import json

from tests.support.objects import PROJECT, TOPICS, resource
from tests.support.paths import ROOT
from tests.support.proxy import Proxy
from tests.support.stories import through
from tools.processes import wait_for
from tools.replica import GATEHOUSE, Replica

NAMESPACE = "gatehouse-system"
CHART = ROOT / "manifests/chart"
SECRET = f"/api/v1/namespaces/{NAMESPACE}/secrets/gatehouse-tls"
LEASE = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/gatehouse.default"
CONFIGURATIONS = [
    f"/apis/admissionregistration.k8s.io/v1/{step}webhookconfigurations/{step}-webhook.cnrm-gatehouse"
    for step in ("mutating", "validating")
]


class Installation:
    def __init__(self, cluster, values=None, *, chart=CHART):
        self.cluster, self.chart = cluster, chart
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        cluster.create("/api/v1/namespaces", {"metadata": {"name": NAMESPACE, "labels": labels}})
        cluster.create_namespace("shop", {PROJECT: "shop-prod"})
        self.helm("install", values)
        account = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/gatehouse"
        self.token = cluster.create(f"{account}/token", {"spec": {}})["status"]["token"]
        service = cluster.get(f"/api/v1/namespaces/{NAMESPACE}/services/gatehouse")["spec"]
        self.service = Proxy([], host=service["clusterIP"], port=service["ports"][0]["port"])

    def helm(self, command, values=None, *flags):
        arguments = (command, "gatehouse", self.chart, f"--namespace={NAMESPACE}", "--values=-", *flags)
        return self.cluster.run("helm", *arguments, stdin=json.dumps(values or {}))

    def replica(self, *flags, via=None, command=GATEHOUSE):
        """Started with the chart's configuration and its account's token."""
        config = self.cluster.folder / "config.yaml"
        text = self.cluster.get(f"/api/v1/namespaces/{NAMESPACE}/configmaps/gatehouse")["data"]["config.yaml"]
        text = text.replace("/etc/gatehouse", str(self.cluster.folder))
        # Another replica may be reading it right now.
        if not config.exists() or config.read_text() != text:
            config.write_text(text)
        kubeconfig = self.cluster.folder / "account"
        if not kubeconfig.exists():
            self.cluster.write_kubeconfig("account", self.token)
        access = through(via, self.cluster, self.token) if via else f"--kubeconfig={kubeconfig}"
        return Replica(self.cluster.folder, f"--config={config}", access, *flags, command=command)

    def dry_run(self):
        return self.cluster.api.post(TOPICS.format("shop") + "?dryRun=All", json=resource(name="dry-run"))

    def is_defaulted(self):
        response = self.dry_run()
        return response.is_success and response.json()["metadata"].get("annotations", {}).get(PROJECT) == "shop-prod"

    def serve_from(self, *replicas):
        """Also waits until the API server has taken up the CA bundle."""
        self.service.backends = [replica.port for replica in replicas]
        self.service.end_connections()
        wait_for(self.is_defaulted, "a create to get its default")

    def bundles(self):
        return {
            each["clientConfig"].get("caBundle")
            for path in CONFIGURATIONS
            for each in self.cluster.get(path)["webhooks"]
        }
