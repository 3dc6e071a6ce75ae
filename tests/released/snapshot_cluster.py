"""The cluster of which the released snapshot was taken, and what `check` finds with a snapshot of it."""

from pathlib import Path

from tests.support.breakage import install
from tests.support.commands import gatehouse, manifest
from tests.support.paths import ROOT

FOLDER = Path(__file__).with_name("snapshot")
_IAM = "iam.cnrm.cloud.google.com"
_ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def _iam_crd(kind, plural):
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": _ANYTHING}}}
    version = {"name": "v1beta1", "served": True, "storage": True, "schema": schema}
    spec = {"group": _IAM, "names": {"kind": kind, "plural": plural}, "scope": "Namespaced", "versions": [version]}
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{_IAM}", spec=spec)


def populate(cluster):
    cluster.install_crds([ROOT / "examples/crds.yaml"])
    install(cluster, [_iam_crd("IAMPolicyMember", "iampolicymembers"), _iam_crd("IAMPolicy", "iampolicies")])
    cluster.kubectl("apply", "-f", FOLDER / "cluster.yaml")


def findings_with(snapshot):
    findings = gatehouse("check", FOLDER / "app.yaml", "--facts", snapshot, "-o", "json").json["findings"]
    return [f"{each['line']} {each['severity']} [{each['rule']}] {each['message']}" for each in findings]
