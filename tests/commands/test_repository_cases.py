"""Each row of tests/cases/repositories/README.md."""

import pytest

from tests.support.commands import gatehouse
from tests.support.paths import CASES
from tests.support.repositories import check, kubectl_on_the_path, messages  # noqa: F401

pytestmark = pytest.mark.usefixtures("kubectl_on_the_path")


@pytest.fixture(autouse=True)
def among_the_cases(monkeypatch):
    monkeypatch.chdir(CASES / "repositories")


@pytest.mark.parametrize(
    ("arguments", "code", "findings"),
    [
        ("-k overlay-patch", 1, [("error", "eso.durations", "overlay-patch/prod/slow.yaml", 4)]),
        ("local-config", 2, [("unevaluated", "no-objects", None, None)]),
        ("two-clusters --mode duplicate-object=off", 1, [("error", "eso.durations", "two-clusters/west/es.yaml", 5)]),
        ("flux-variables.yaml", 0, []),
        (
            "flux-variables.yaml --var LAN_CIDR=10.0.0.1/24",
            1,
            [("error", "tailscale.connector-routes", "flux-variables.yaml", 7)],
        ),
        ("two-apps", 0, []),
        ("-k two-apps", 0, []),
        (
            "absent-namespace.yaml --mode missing-namespace=warn",
            0,
            [("warning", "missing-namespace", "absent-namespace.yaml", 5)],
        ),
        ("generator-input", 0, []),
        ("rename/new --old rename/old", 0, [("warning", "cloud-deletion", "rename/old/b.yaml", 1)]),
        ("-k parked", 0, [("warning", "unreadable-input", "parked/parked/kustomization.yaml", 1)]),
        ("-k build-error", 2, [("unevaluated", "unreadable-input", "build-error/secret.yaml", 9)]),
        ("-k helm-release", 0, []),
        ("posix-class.yaml", 0, []),
    ],
)
def test_check(arguments, code, findings):
    result = check(*arguments.split())
    assert (result.code, result.findings) == (code, findings)


def test_the_warning_of_a_rename_names_the_heir():
    assert "StorageBucket heron-prod/scans-archive goes on" in messages(check("rename/new", "--old", "rename/old"))[0]


def test_explain_takes_the_namespace_from_the_build():
    result = gatehouse("explain", "-k", "overlay-namespace/app", "--facts", "overlay-namespace/namespaces.yaml")
    assert result.code == 0 and "project heron-prod-202" in result.out


def test_explain_without_a_build_names_no_project():
    _, out, err = gatehouse("explain", "overlay-namespace")
    assert "(unknown without -k)" in out and "heron-dev" not in out + err


def test_explain_credits_nothing_in_an_export_to_the_author():
    parents = [each["parent"] for each in gatehouse("explain", "exported.yaml", "-o", "json").json["resources"]]
    assert [(each["id"], each["source"]) for each in parents] == [("otter-pay-prod", "stored object")] * 2


def test_a_failed_build_gives_the_whole_cause():
    assert "kustomize cannot build this: " in messages(check("-k", "build-error"))[0]


def test_the_summary_counts_what_was_not_rendered():
    assert "Not rendered: 1 HelmRelease (remote chart)." in gatehouse("check", "-k", "helm-release").out


def test_a_placeholder_hides_no_fault_beside_it():
    assert check("placeholder-beside-fault.yaml").code == 1
