"""Installs Gatehouse as a user would, away from the checkout."""

import subprocess
import sys

import pytest

from tests.support.objects import PROJECT, resource
from tests.support.paths import ROOT
from tests.support.reviews import admit
from tools.replica import Replica


def run(*command, cwd):
    result = subprocess.run([str(part) for part in command], capture_output=True, text=True, cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr


def wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def git_url(_):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_gatehouse_answers_a_review(tmp_path, source):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run(
        "venv/bin/pip",
        "install",
        "--no-compile",
        "--constraint",
        ROOT / "constraints.txt",
        source(tmp_path),
        cwd=tmp_path,
    )
    command = [tmp_path / "venv/bin/gatehouse"]
    with (
        Replica(tmp_path, "--facts", ROOT / "examples/cluster", command=command) as gatehouse,
        gatehouse.client() as client,
    ):
        assert admit(client, resource()).object["metadata"]["annotations"][PROJECT] == "acme-shop-prod"
