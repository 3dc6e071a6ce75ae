"""Child processes on loopback, and waiting for them."""

import contextlib
import os
import random
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self, TypeVar

T = TypeVar("T")

_handed_out: set[int] = set()


def free_port() -> int:
    """A port below the ephemeral range, so that no outgoing connection takes it before it is bound."""
    while True:
        port = random.SystemRandom().randrange(12000, 30000)
        with socket.socket() as probe:
            if port not in _handed_out and probe.connect_ex(("127.0.0.1", port)):
                _handed_out.add(port)
                return port


def wait_for(condition: Callable[[], T | None], what: str, timeout: float = 60) -> T:
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(0.03)
    return result


class Process:
    def __init__(self, command: Sequence[object], log: Path, env: Mapping[str, str] | None = None) -> None:
        self.log = log
        with log.open("ab") as output:
            self.popen = subprocess.Popen(
                [str(part) for part in command], stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env
            )

    def __enter__(self) -> Self:
        try:
            self.prepare()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def prepare(self) -> None:
        """Called on entering a `with` block, to wait until the process can be used."""

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        """Like `wait_for`, but gives up at once, with the log, when the process has ended."""

        def holds() -> object:
            if self.popen.poll() is not None:
                raise RuntimeError(f"the process ended before {what}:\n{self.log.read_text()[-3000:]}")
            return condition()

        wait_for(holds, what, timeout=120)

    def kill(self) -> None:
        self.popen.kill()
        self.popen.wait()

    def terminate(self) -> int:
        self.popen.terminate()
        return self.popen.wait(60)

    @property
    def cpu_seconds(self) -> float:
        """With that of the children that have ended."""
        process = Path(f"/proc/{self.popen.pid}")
        own = sum(int(stat.read_text().split()[0]) for stat in process.glob("task/*/schedstat")) / 1e9
        children_ticks = (process / "stat").read_text().rpartition(")")[2].split()[13:15]
        return own + sum(map(int, children_ticks)) / os.sysconf("SC_CLK_TCK")

    @property
    def resident_mib(self) -> float:
        return _mib(self.popen.pid, "status", "VmRSS")

    @property
    def peak_resident_mib(self) -> float:
        return _mib(self.popen.pid, "status", "VmHWM")

    @property
    def mib_with_children(self) -> float:
        """Counts once the pages that a forked child shares with the process."""
        total = self.resident_mib
        for child in Path(f"/proc/{self.popen.pid}/task/{self.popen.pid}/children").read_text().split():
            # It may have ended meanwhile.
            with contextlib.suppress(OSError, IndexError):
                total += _mib(int(child), "smaps_rollup", "Private_Dirty")
        return total


def _mib(pid: int, file: str, field: str) -> float:
    return int(Path(f"/proc/{pid}/{file}").read_text().partition(f"{field}:")[2].split()[0]) / 1024
