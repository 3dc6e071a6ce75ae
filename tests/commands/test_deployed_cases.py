"""Each case of deployed.yaml, and each folder of flux/, in tests/cases/repositories."""

import shutil
from pathlib import Path

import pytest
import yaml

from tests.support.commands import in_a_scratch_folder, write  # noqa: F401
from tests.support.paths import CASES
from tests.support.repositories import check, deleted, git_repository, kubectl_on_the_path  # noqa: F401

pytestmark = pytest.mark.usefixtures("kubectl_on_the_path")

CHANGES = yaml.safe_load((CASES / "repositories/deployed.yaml").read_text())["cases"]
FLUX = CASES / "repositories/flux"


@pytest.mark.parametrize("case", CHANGES, ids=lambda case: case["name"])
def test_a_change(case):
    for tree, files in (("old", case["old"]), ("new", case["old"] | case["change"])):
        git_repository(tree)
        for name, content in files.items():
            if content is not None:
                write(f"{tree}/{name}", *(content if isinstance(content, list) else [content]))
    result = check("-k", "new", "--old", "old")
    assert (result.code, deleted(result)) == (case["expect"]["exit"], case["expect"]["deletes"])
    assert all(text in result.out for text in case["expect"].get("says", ()))


# The severity and the rule of the one finding, and a text that it holds.
FLUX_ANSWERS = {
    "prefix": ("error", "schema", "flux-w"),
    "patch-order": ("error", "schema", "BAD"),
    "hidden": ("error", "schema", "BAD"),
    "no-postbuild": ("error", "schema", "${SIZE:=small}"),
    "escape": ("error", "schema", "$small"),
    "unset-var": ("warning", "failing-deployment", "SIZE"),
    "bad-syntax": ("error", "failing-deployment", "app/w.yaml:1"),
    "stray-values": ("unevaluated", "unreadable-input", "app/values.yaml"),
}


@pytest.mark.parametrize("name", sorted(each.name for each in FLUX.iterdir() if each.is_dir()))
def test_a_flux_repository(name):
    git_repository(shutil.copytree(FLUX / name, Path(name)))
    result = check("-k", name, "--facts", FLUX / "crd.yaml")
    if name in FLUX_ANSWERS:
        severity, rule, text = FLUX_ANSWERS[name]
        assert [each[:2] for each in result.findings] == [(severity, rule)] and text in result.out
    else:
        assert (result.code, result.findings) == (0, [])
        summary = result.json["summary"]
        assert summary["notRendered"] == {"another repository": 1} if name == "other-source" else summary["judged"]
