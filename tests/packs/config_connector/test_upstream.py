"""Config Connector's own CRDs and samples."""

import subprocess

from tests.packs.config_connector.outcomes import ENGINE
from tests.support.objects import PROJECT, namespace
from tests.support.paths import ROOT
from tools.replica import GATEHOUSE
from webhook.engine.facts import StoredFacts
from webhook.engine.model import Change, Key
from webhook.loader.reader import read_tree
from webhook.packs.config_connector.catalog import SHIPPED

REALLY_WRONG = {
    "backupdrbackupplanassociation/dependencies.yaml": 'its deletion-policy is "deletion", which is no policy',
    "bigqueryanalyticshublisting/bigquery_v1beta1_bigquerydataset.yaml": "a dataset's name cannot hold a hyphen",
    **{
        f"gkehubfeaturemembership/{sample}-feature-membership/resourcemanager_v1beta1_project.yaml": (
            "a project's id cannot be longer than 30 characters"
        )
        for sample in ("config-management", "configsync-auto-upgrade", "service-mesh")
    },
}


def test_the_shipped_catalog_is_what_the_command_prints(upstream):
    facts = f"--kind-facts={ROOT.parent / 'shared/facts/config-connector-kinds.jsonl'}"
    printed = subprocess.run(
        [*GATEHOUSE, "catalog", upstream / "config-connector/crds", facts], capture_output=True, text=True
    )
    assert (printed.stderr, printed.stdout) == ("", SHIPPED.read_text())


def test_the_samples_are_admitted_apart_from_those_that_are_wrong(upstream):
    samples = upstream / "config-connector/samples"
    tree = read_tree([str(samples)])
    names = {Key.of(manifest.object).namespace for manifest in tree.manifests} | {"shop"}
    facts = StoredFacts.of(ENGINE.sources, [namespace(name, {PROJECT: "shop-prod"}) for name in names], complete=True)
    denied = {}
    for manifest in tree.manifests:
        for finding in ENGINE.admit(Change.of(manifest.object, namespace="shop"), facts).findings:
            if finding.denies:
                denied[manifest.file.removeprefix(f"{samples}/")] = str(finding)
    assert (len(tree.manifests), tree.errors, tree.skipped) == (1217, [], [])
    assert denied.keys() == REALLY_WRONG.keys()
