"""A pack is one folder and one listing. In a copy of the checkout, this adds both, generates, installs and serves."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.installation import Installation
from tests.support.objects import schemaless_crd
from tests.support.paths import ROOT
from tests.support.stories import events_about
from tests.support.toy_pack import WIDGET
from tools.controlplane import CRDS
from tools.processes import wait_for

WIDGETS = "/apis/toys.example.com/v1/namespaces/shop/widgets"
CONFIG_MAP = "/api/v1/namespaces/shop/configmaps/cog"


@pytest.fixture(scope="module")
def checkout(cluster, tmp_path_factory):
    copy = tmp_path_factory.mktemp("checkout")
    for folder in ("webhook", "tools", "manifests", "docs"):
        shutil.copytree(ROOT / folder, copy / folder)
    (copy / ".tools").symlink_to(ROOT / ".tools")

    (copy / "webhook/packs/toys").mkdir()
    shutil.copy(ROOT / "tests/support/toy_pack.py", copy / "webhook/packs/toys/__init__.py")
    index = copy / "webhook/packs/__init__.py"
    listed = index.read_text().replace(", teleport\n", ", teleport, toys\n")
    index.write_text(listed.replace("teleport.PACK", "teleport.PACK, toys.PACK"))
    subprocess.run([sys.executable, "-m", "tools.generate"], cwd=copy, check=True, env=os.environ | {"PYTHONPATH": ""})
    return copy


def widget(name, size):
    return {"apiVersion": WIDGET.api_version, "kind": "Widget", "metadata": {"name": name}, "spec": {"size": size}}


def test_it_joins_the_reference_pages(checkout):
    assert "### toy.size" in (checkout / "docs/rules.md").read_text()
    settings = (checkout / "docs/settings.md").read_text()
    assert "--largest-widget N" in settings and "--enable-widget-reconciler" in settings


def test_it_is_registered_granted_its_access_and_reconciled(cluster, checkout):
    cluster.install_crds([ROOT / "examples/crds.yaml"])
    cluster.create(CRDS, schemaless_crd(WIDGET))
    wait_for(lambda: cluster.get(WIDGETS), "the CRD")
    installed = Installation(cluster, {"packs": {"toys": False}}, chart=checkout / "manifests/chart")
    assert "toys" not in cluster.kubectl("get", "clusterroles,validatingwebhookconfigurations", "-o=yaml").stdout
    cluster.create(WIDGETS, widget("stored-before", 7))

    installed.helm("upgrade", {"settings": {"largest-widget": 5}})
    command = ("env", f"PYTHONPATH={checkout}", sys.executable, "-P", "-m", "webhook")
    with installed.service, installed.replica(command=command) as replica:
        installed.serve_from(replica)
        denied = wait_for(
            lambda: (
                (answer := cluster.api.post(f"{WIDGETS}?dryRun=All", json=widget("cog", 6))).status_code == 403
                and answer
            ),
            "the denial",
        )
        assert "[toy.size] spec.size: 6 is too large; use at most 5" in denied.text

        cluster.create(WIDGETS, widget("cog", 3))
        wait_for(lambda: cluster.get(f"{WIDGETS}/cog").get("status") == {"configMap": "cog"}, "the status")
        cluster.patch(CONFIG_MAP, {"data": {"size": "tampered"}})
        wait_for(lambda: cluster.get(CONFIG_MAP)["data"] == {"size": "3"}, "the repair")
        cluster.delete(f"{WIDGETS}/cog")
        wait_for(lambda: cluster.get(f"{WIDGETS}/cog") is None, "the Widget to go")
        assert cluster.get(CONFIG_MAP) is None

        [event] = wait_for(lambda: events_about(cluster, "stored-before"), "an Event")
        assert "[toy.size]" in event["message"] and not cluster.get(CONFIG_MAP.replace("cog", "stored-before"))
        assert " 403 " not in replica.log.read_text()
