"""A snapshot holds digests of what is only compared, and finds as much as the released one that spelt it out."""

import pytest

from tests.released.snapshot_cluster import FOLDER, findings_with, populate
from tests.support.commands import gatehouse


@pytest.fixture(scope="module")
def taken(cluster):
    populate(cluster)
    return gatehouse("snapshot", "--kubeconfig", cluster.kubeconfig)


def test_it_gives_the_findings_of_the_released_snapshot(taken, tmp_path):
    (tmp_path / "cluster.json").write_text(taken.out)
    assert findings_with(tmp_path / "cluster.json") == (FOLDER / "findings.txt").read_text().splitlines()


def test_it_names_no_member_role_condition_or_cloud_resource(taken):
    released = (FOLDER / "version-1.json").read_text()
    for word in ("nadia", "roles/", "courier", "nights", "acme-vault-prod", "ledgers", "invoices", "payroll"):
        assert word in released and word not in taken.out


def test_the_digests_are_those_that_snapshots_of_this_version_hold(taken):
    """If this fails, stored snapshots have stopped matching, and the format needs a new version."""
    digests = {each["metadata"]["name"]: each.get("gatehouse.internal/digests") for each in taken.json["items"]}
    assert {name: each for name, each in digests.items() if each} == {
        "whole-policy": ["e684bb7c0863184a6e6655fc43a933bf"],
        "first-grant": ["3a83801575bd73e59ba16485504211ad", "b585650b794007b82cb5a208a15dda67"],
        "timed-grant": ["581d054caf8f6e33d66b771e874bf993", "5215643cf0bc0f477b89878b3f2aabfa"],
        "first-topic": ["019542f64e1af3cc47b00efebfdc2d21"],
    }
