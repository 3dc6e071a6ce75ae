"""The confinement alone, around real programs that nothing else holds back."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.commands import in_a_scratch_folder, write  # noqa: F401
from tests.support.outside import SECRET, pretend_landlock, require_landlock, web  # noqa: F401
from tests.support.tools import require_binary
from webhook.repo.confinement import CannotConfine, Confinement, finish, start


@pytest.fixture
def confined(tmp_path):
    require_landlock()
    for folder in ("home", "repo"):
        Path(folder).mkdir()
    write("outside.txt", SECRET)
    return lambda *programs: Confinement(tmp_path / "home", programs, readable=[tmp_path / "repo"])


def run(confinement, *command):
    return finish(confinement.start(list(map(str, command))), 60)


@pytest.mark.parametrize("source", ["{outside}", "{url}/a", "link/../out.txt", "x\n/../out.txt"])
def test_kustomize_reaches_no_other_file_and_no_host(source, confined, web, tmp_path):  # noqa: F811
    Path("repo/a/b/c").mkdir(parents=True)
    Path("repo/link").symlink_to("a/b/c")
    Path("repo/out.txt").symlink_to("../outside.txt")
    files = ["k=" + source.format(outside=tmp_path / "outside.txt", url=web.url)]
    write("repo/kustomization.yaml", json.dumps({"configMapGenerator": [{"name": "a", "files": files}]}))
    program = str(require_binary("kustomize"))
    command = [program, "build", "--load-restrictor", "LoadRestrictionsNone", str(tmp_path / "repo")]

    done = run(confined(program), *command)

    assert (done.stdout, web.asked) == (b"", []) and b"permission denied" in done.stderr
    assert SECRET.encode() in finish(start(command, {}), 60).stdout


def test_helm_renders_a_chart_and_follows_no_link_out_of_it(confined, tmp_path):
    write("repo/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n")
    write("repo/templates/a.yaml", "kind: ConfigMap\ndata: {k: {{ .Files.Get `k.txt` }} }\n")
    write("repo/k.txt", "inside")
    helm = str(require_binary("helm"))
    command = [helm, "template", str(tmp_path / "repo")]
    assert b"k: inside" in run(confined(helm), *command).stdout

    Path("repo/k.txt").unlink()
    Path("repo/k.txt").symlink_to("../outside.txt")
    done = run(confined(helm), *command)
    assert done.stdout == b"" and b"permission denied" in done.stderr
    assert SECRET.encode() in finish(start(command, {"HOME": str(tmp_path)}), 60).stdout


def test_what_a_program_starts_is_confined_too_and_we_are_not(confined, tmp_path):
    shell, cat, ls = map(shutil.which, ("sh", "cat", "ls"))
    write("repo/a.txt", "inside")

    def output(script):
        return run(confined(shell, cat), shell, "-c", script).stdout

    assert output(f"{cat} ../repo/a.txt") == b"inside"
    assert output(f"echo mine > a && {cat} a") == b"mine\n"
    for file in ("../outside.txt", "/etc/passwd", "/proc/self/status"):
        assert output(f"{cat} {file}") == b""
    assert output(f"{ls} ../repo") == b""
    assert output("echo changed > ../repo/a.txt && echo done") == b""
    assert Path("outside.txt").read_text() == SECRET


def test_a_program_gets_none_of_our_variables(confined, monkeypatch):
    monkeypatch.setenv("CI_TOKEN", SECRET)
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:1")
    env = shutil.which("env")
    assert {line.split(b"=")[0] for line in run(confined(env), env).stdout.split()} == {b"HOME", b"TMPDIR"}
    online = run(replace(confined(env), network=True), env).stdout
    assert b"HTTPS_PROXY=" in online and b"CI_TOKEN" not in online


@pytest.mark.parametrize("version", [0, 3])
def test_a_system_that_cannot_do_what_is_asked_starts_nothing(version, confined, monkeypatch):
    pretend_landlock(monkeypatch, version)
    shell = shutil.which("sh")
    with pytest.raises(CannotConfine):
        run(confined(shell), shell, "-c", ": > ran")
    assert not Path("home/ran").exists()


def test_a_program_that_takes_too_long_is_ended(confined):
    sleep = shutil.which("sleep")
    process = confined(sleep).start([sleep, "60"])
    with pytest.raises(subprocess.TimeoutExpired):
        finish(process, 0.01)
    assert process.returncode < 0
