"""Runs `gatehouse` in this process, in a folder of the test's own, and makes the objects that tests give it."""

import io
import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from webhook.cli.main import main
from webhook.reports.writer import as_yaml

PROJECT = "cnrm.cloud.google.com/project-id"
FOLDER = "cnrm.cloud.google.com/folder-id"
POLICY = "cnrm.cloud.google.com/management-conflict-prevention-policy"
DELETION = "cnrm.cloud.google.com/deletion-policy"


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def findings(self):
        return [(each["severity"], each["rule"], each["file"], each["line"]) for each in self.json["findings"]]


class Stream(io.TextIOWrapper):
    def __init__(self, content=b"", *, terminal=False):
        # ASCII, to show that the output does not depend on the locale.
        super().__init__(io.BytesIO(content), encoding="ascii", errors="backslashreplace", write_through=True)
        self._terminal = terminal

    def isatty(self):
        return self._terminal


def gatehouse(*arguments, stdin="", terminal=False):
    out, err = Stream(terminal=terminal), Stream(terminal=terminal)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as exited:
        patch.setattr(sys, "argv", ["gatehouse", *map(str, arguments)])
        for name, stream in (("stdin", Stream(stdin.encode())), ("stdout", out), ("stderr", err)):
            patch.setattr(sys, name, stream)
        main()
    return Result(exited.value.code or 0, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, *contents):
    """Takes one text, or any number of objects."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    content = contents[0] if contents and isinstance(contents[0], str | bytes) else as_yaml(contents)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def manifest(api_version, kind, name, namespace=None, annotations=None, **fields):
    metadata = {"name": name, "namespace": namespace, "annotations": annotations}
    metadata = {key: value for key, value in metadata.items() if value is not None}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def namespace(name="shop", annotations=None):
    return manifest("v1", "Namespace", name, None, {PROJECT: "shop-prod-1"} if annotations is None else annotations)


def topic(name="orders", namespace="shop", annotations=None, **fields):
    return manifest("pubsub.cnrm.cloud.google.com/v1beta1", "PubSubTopic", name, namespace, annotations, **fields)


def token(name, **spec):
    return manifest("resources.teleport.dev/v2", "TeleportProvisionToken", name, "shop", spec=spec)
