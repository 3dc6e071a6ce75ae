"""Whatever real Helm does to the release, the proxies keep their namespace and their account."""

import json

import pytest

from tests.support.installation import CHART
from tests.support.paths import ROOT

RELEASED = ROOT / "tests/released/6640295/chart.tgz"
RBAC = "/apis/rbac.authorization.k8s.io/v1"


class Release:
    def __init__(self, cluster, namespace):
        self.cluster, self.namespace = cluster, namespace
        self.on = {"enabled": True, "oauthSecret": "oauth", "namespace": namespace}

    def helm(self, command, provisioner, chart=CHART, *flags):
        values = json.dumps({"failurePolicy": "Ignore", "provisioner": provisioner})
        where = ("--namespace=gatehouse-system", "--create-namespace")
        self.cluster.run("helm", command, "gatehouse", chart, *where, "--values=-", *flags, stdin=values)

    def uninstall(self):
        self.cluster.run("helm", "uninstall", "gatehouse", "--namespace=gatehouse-system")

    def state(self):
        """No controller empties a deleted namespace here, so its status is what shows that it was deleted."""
        base = f"/namespaces/{self.namespace}"
        paths = [f"/api/v1{base}", f"/api/v1{base}/serviceaccounts/proxies"]
        paths += [f"{RBAC}{base}/{plural}/proxies" for plural in ("roles", "rolebindings")]
        objects = [self.cluster.get(path) for path in paths]
        assert all(objects) and objects[0]["status"]["phase"] == "Active"
        return [each | {"metadata": (each["metadata"]["uid"], each["metadata"]["labels"])} for each in objects]


def test_it_is_kept_when_turned_off_or_uninstalled_and_taken_up_again(cluster):
    release = Release(cluster, "kept")
    release.helm("install", release.on)
    before = release.state()
    release.helm("upgrade", {})
    assert release.state() == before
    assert cluster.get(f"{RBAC}/namespaces/kept/rolebindings/gatehouse") is None
    release.helm("upgrade", release.on)
    release.uninstall()
    assert release.state() == before
    release.helm("install", release.on)
    assert release.state() == before
    release.uninstall()


@pytest.mark.parametrize(
    ("namespace", "values"),
    [
        ("left-on", lambda on: on),
        ("turned-off", lambda on: on | {"enabled": False}),
        ("forgotten", lambda on: {}),
        ("moved", lambda on: on | {"namespace": "elsewhere"}),
        ("no-longer-made", lambda on: on | {"createNamespace": False}),
    ],
)
def test_it_is_kept_by_any_upgrade_from_the_last_release(cluster, namespace, values):
    release = Release(cluster, namespace)
    release.helm("install", release.on, RELEASED)
    try:
        before = release.state()
        release.helm("upgrade", values(release.on))
        assert release.state() == before
        if namespace == "turned-off":
            release.helm("upgrade", values(release.on))
    finally:
        release.uninstall()
    assert release.state() == before


def test_a_namespace_that_the_release_did_not_make_is_not_taken_over(cluster):
    release = Release(cluster, "theirs")
    theirs = cluster.create_namespace("theirs")
    release.helm("install", release.on | {"createNamespace": False}, RELEASED)
    before = release.state()
    release.helm("upgrade", {"namespace": "theirs"})
    release.uninstall()
    assert (release.state(), cluster.get("/api/v1/namespaces/theirs")) == (before, theirs)
