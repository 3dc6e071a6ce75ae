"""The tests' side of the stand-in for `tctl`."""

import json
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support import fake_tctl


class FakeTeleport:
    def __init__(self, folder, *, wraps=True):
        """A newer `tctl` wraps the errors of `get` and `rm` in a line of context, and an older one gives them bare."""
        self.folder = folder
        for part in ("tokens", "faults"):
            (folder / part).mkdir(parents=True)
        (folder / "calls").touch()
        fake_tctl.write(folder / "wraps", wraps)
        program = folder / "tctl"
        program.write_text(f"#!{sys.executable} -IS\n{Path(fake_tctl.__file__).read_text()}")
        program.chmod(0o700)
        self.settings = {"tctl": str(program), "identity": str(folder / "identity"), "auth_server": "127.0.0.1:3025"}

    def token(self, name):
        return fake_tctl.read(self.folder / "tokens" / name)

    def put(self, name, spec, **labels):
        token = {"kind": "token", "version": "v2", "metadata": {"name": name, "labels": labels}, "spec": spec}
        return self.store(token)

    def store(self, token):
        fake_tctl.write(self.folder / "tokens" / token["metadata"]["name"], token)
        return token

    @contextmanager
    def editing(self, name):
        """A change by hand, or by a bot that joins."""
        token = self.token(name)
        yield token
        self.store(token)

    def calls(self, name, *verbs):
        calls = map(json.loads, (self.folder / "calls").read_text().split("\n")[:-1])
        return [call for call in calls if call["name"] == name and (not verbs or call["verb"] in verbs)]

    @contextmanager
    def fault(self, verb, name, **fault):
        """One of `hang=True`, `error=TEXT`, `output=TEXT`, and `adds=FIELDS` for what `create` puts in the spec."""
        path = self.folder / "faults" / f"{verb}-{name}"
        fake_tctl.write(path, fault)
        yield
        path.unlink()
