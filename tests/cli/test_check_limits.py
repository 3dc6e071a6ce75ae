"""Exit code 1 means "denied", so nothing that goes wrong inside us may end in it."""

import json
import resource
import subprocess
from functools import partial
from pathlib import Path

import pytest

from tests.support.commands import gatehouse, in_a_scratch_folder, manifest, namespace, topic, write  # noqa: F401
from tools.replica import GATEHOUSE
from webhook.commands import check as evaluation


def in_two_gigabytes(*arguments):
    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (2_000_000_000,) * 2)
    return subprocess.run([*GATEHOUSE, *arguments], capture_output=True, text=True, preexec_fn=limit, check=False)


def test_a_folder_may_be_deeper_than_pythons_stack():
    levels = ["/".join("d" * depth) for depth in range(1, 1201)]
    for level in levels:
        Path(level).mkdir()
    file = Path(write(f"{levels[-1]}/app.yaml", namespace(), topic()))
    try:
        result = gatehouse("check", ".")
    finally:
        # Not left to pytest, whose clean-up recurses.
        file.unlink()
        for level in reversed(levels):
            Path(level).rmdir()
    assert result.code == 0 and result.out.startswith("2 objects in 1 file")


def test_120_megabytes_of_objects_fit_in_two_gigabytes():
    data = {f"key-{number}": [{"value": "x" * 45}] for number in range(90)}
    items = [manifest("example.com/v1", "Widget", f"w{number}", "shop", spec=data) for number in range(19_500)]
    write("all.json", json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    assert Path("all.json").stat().st_size > 120_000_000
    result = in_two_gigabytes("check", "all.json")
    assert (result.returncode, result.stderr) == (0, "") and result.stdout.startswith("19500 objects")


def test_120_megabytes_of_tiny_values_are_refused_before_they_are_read():
    write("all.json", json.dumps(topic(spec={"a": "?"})).replace('"?"', "[" + "{}," * 40_000_000 + "{}]"))
    result = in_two_gigabytes("check", "all.json")
    assert result.returncode == 2 and "more than 10,000,000 keys and values" in result.stdout


@pytest.mark.parametrize(("error", "said"), [(MemoryError, "out of memory"), (KeyError, "internal error KeyError")])
def test_a_fault_of_ours_is_exit_code_2_and_quotes_no_input(monkeypatch, error, said):
    quoted = "hunter2"

    def fail(*_):
        raise error(quoted)

    monkeypatch.setattr(evaluation, "evaluate", fail)
    result = gatehouse("check", write("app.yaml", topic()))
    assert result.code == 2 and f"gatehouse: {said}" in result.err and quoted not in result.err
