"""Upgrades: over what the last release stored, and on a cluster that edits webhook configurations."""

import base64
import ssl

import pytest

from tests.released.certificate_secret import released_secret
from tests.support.installation import CONFIGURATIONS, NAMESPACE, SECRET, Installation
from tests.support.paths import ROOT
from tests.support.stories import wait_for_a_leader

LIFETIMES = {"ca-lifetime": "1752000h", "certificate-lifetime": "438000h"}


@pytest.fixture(scope="module")
def installed(cluster):
    cluster.install_crds([ROOT / "examples/crds.yaml", ROOT / "manifests/crds/tailscale.yaml"])
    return Installation(cluster, {"settings": LIFETIMES})


def test_the_certificate_secret_of_the_last_release_is_served_and_registered_as_it_is(cluster, installed):
    released = released_secret()
    stored = cluster.create(f"/api/v1/namespaces/{NAMESPACE}/secrets", released)
    with installed.service, installed.replica() as replica:
        installed.serve_from(replica)
        wait_for_a_leader(cluster)
        served = ssl.get_server_certificate(("127.0.0.1", replica.port))
    assert served.encode() == base64.b64decode(released["data"]["tls.crt"])
    assert (installed.bundles(), cluster.get(SECRET)) == ({released["data"]["ca.crt"]}, stored)


def test_an_upgrade_works_where_an_enforcer_edits_the_selectors_unless_it_is_told_not_to(cluster, installed):
    def enforce():
        """As AKS does."""
        for path in CONFIGURATIONS:
            configuration = cluster.get(path)
            if configuration["metadata"].get("annotations", {}).get("admissions.enforcer/disabled") != "true":
                for webhook in configuration["webhooks"]:
                    webhook["namespaceSelector"]["matchExpressions"].append(
                        {"key": "control-plane", "operator": "DoesNotExist"}
                    )
                cluster.api.put(f"{path}?fieldManager=admissionsenforcer", json=configuration).raise_for_status()

    values = {"webhookConfigurations": {"annotations": {"admissions.enforcer/disabled": "true"}}}
    enforce()
    with pytest.raises(RuntimeError, match="admissionsenforcer"):
        installed.helm("upgrade", values)
    installed.helm("upgrade", values, "--force-conflicts")
    enforce()
    installed.helm("upgrade", values | {"exemptNamespaces": ["legacy"]})
    [expression] = cluster.get(CONFIGURATIONS[0])["webhooks"][0]["namespaceSelector"]["matchExpressions"]
    assert "legacy" in expression["values"]
