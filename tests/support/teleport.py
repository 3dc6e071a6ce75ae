"""The tests' side of the stand-in for `tctl`."""

import json
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support import fake_tctl


class FakeTeleport:
    def __init__(self, folder):
        self.folder = folder
        for part in ("tokens", "faults"):
            (folder / part).mkdir(parents=True)
        (folder / "calls").touch()
        program = folder / "tctl"
        program.write_text(f"#!{sys.executable} -IS\n{Path(fake_tctl.__file__).read_text()}")
        program.chmod(0o700)
        self.settings = {"tctl": str(program), "identity": str(folder / "identity"), "auth_server": "127.0.0.1:3025"}

    def token(self, name):
        return fake_tctl.read(self.folder / "tokens" / name)

    def put(self, name, spec, **labels):
        token = {"kind": "token", "version": "v2", "metadata": {"name": name, "labels": labels}, "spec": spec}
        fake_tctl.write(self.folder / "tokens" / name, token)
        return token

    def calls(self, name, *verbs):
        calls = map(json.loads, (self.folder / "calls").read_text().split("\n")[:-1])
        return [call for call in calls if call["name"] == name and (not verbs or call["verb"] in verbs)]

    @contextmanager
    def fault(self, verb, name, **fault):
        """One of `hang=True`, `error=TEXT` and `output=TEXT`."""
        path = self.folder / "faults" / f"{verb}-{name}"
        fake_tctl.write(path, fault)
        yield
        path.unlink()
