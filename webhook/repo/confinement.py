"""Runs any program, and whatever that starts, with only the files and the network that it is given.

Linux enforces this with Landlock. The program has no /proc, no /etc, no home folder and none of our environment.
"""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from landlockpy import AccessFS, AccessNet, Ruleset, Scope

TIMEOUT_SECONDS = 300
# A program that cannot be confined gets only these variables, which a version manager's script needs to start it.
# Others may hold tokens, and before kustomize 5 a generator could read any variable.
SHIM_VARIABLE = re.compile(r"PATH|HOME|(?:XDG|ASDF|MISE|AQUA)_(?!.*TOKEN).*")

_READ = AccessFS.READ_FILE | AccessFS.READ_DIR
_RUN = AccessFS.READ_FILE | AccessFS.EXECUTE
_MAKE = AccessFS.MAKE_REG | AccessFS.MAKE_DIR | AccessFS.REFER
_WRITE = _READ | _MAKE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE | AccessFS.REMOVE_FILE | AccessFS.REMOVE_DIR
# A program that is linked dynamically cannot start without these.
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64")
# What it takes to find a host and to verify its certificate.
_NETWORK_FILES = (
    *("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/ssl/cert.pem"),
    *("/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates", "/usr/share/ca-certificates"),
)
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")
_NETWORK_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", *_CERTIFICATE_VARIABLES)


class CannotConfine(OSError):
    """This system cannot enforce what was asked for, so the program was not started."""


@dataclass(frozen=True)
class Confinement:
    # The program's working folder, which is also its home and its temporary folder.
    home: Path
    # The only programs that may be run.
    programs: Sequence[str]
    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    network: bool = False

    def start(self, command: Sequence[str]) -> subprocess.Popen[bytes]:
        """Landlock binds the calling thread and its children for good, so each start has a thread of its own."""
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self._start_from_this_thread, command).result()

    def _start_from_this_thread(self, command: Sequence[str]) -> subprocess.Popen[bytes]:
        try:
            self._restrict_this_thread()
        except OSError as error:
            raise CannotConfine(error.errno, f"it cannot be confined: {error.strerror or error}") from error
        inherited = {name: value for name, value in os.environ.items() if name.upper() in _NETWORK_VARIABLES}
        environment = {"HOME": str(self.home), "TMPDIR": str(self.home)} | (inherited if self.network else {})
        return start(command, environment, self.home)

    def _restrict_this_thread(self) -> None:
        rules = [(path, _RUN) for path in (*self.programs, *_LIBRARIES)]
        rules += [(str(path), _READ) for path in self.readable]
        rules += [(str(path), _WRITE) for path in (self.home, *self.writable)]
        rules += [(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE)]
        if self.network:
            certificates = [path for name in _CERTIFICATE_VARIABLES for path in os.environ.get(name, "").split(":")]
            rules += [(path, _READ) for path in (*_NETWORK_FILES, *certificates)]
        # The library denies all that the kernel is able to, apart from what a rule allows.
        denied_network = AccessNet.NONE if self.network else None
        with Ruleset(handled_net=denied_network, scoped=Scope.ABSTRACT_UNIX_SOCKET | Scope.SIGNAL) as ruleset:
            if not self.network and AccessNet.CONNECT_TCP not in ruleset.handled_net:
                raise OSError("Landlock has no network rules before Linux 6.7")
            for path, access in rules:
                if os.path.exists(path):
                    ruleset.allow_path(path, access if os.path.isdir(path) else access & ~AccessFS.READ_DIR)
            ruleset.restrict()


def find(program: str) -> str | None:
    found = shutil.which(program)
    return found and os.path.abspath(found)


def run_offline(command: Sequence[str], home: Path) -> subprocess.CompletedProcess[bytes]:
    """Runs a program that needs only the files in `home`, as closely confined as this system permits."""
    if (network := _network_left_to(command[0])) is not None:
        return finish(Confinement(home, [command[0]], network=network).start(command), TIMEOUT_SECONDS)
    environment = {name: value for name, value in os.environ.items() if SHIM_VARIABLE.fullmatch(name)}
    return finish(start(command, environment, home), TIMEOUT_SECONDS)


@cache
def _network_left_to(program: str) -> bool | None:
    """True where Landlock is too old to deny the network, and None where the program cannot be confined at all."""
    for network in (False, True):
        with suppress(OSError, subprocess.TimeoutExpired), tempfile.TemporaryDirectory() as home:
            trial = Confinement(Path(home), [program], network=network).start([program, "--help"])
            if finish(trial, TIMEOUT_SECONDS).returncode == 0:
                return network
    return None


def start(command: Sequence[str], environment: Mapping[str, str], cwd: Path | None = None) -> subprocess.Popen[bytes]:
    """Starts a program with no confinement of its own."""
    return subprocess.Popen(
        command, env=environment, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def finish(process: subprocess.Popen[bytes], seconds: float) -> subprocess.CompletedProcess[bytes]:
    """Raises `subprocess.TimeoutExpired`. The program has ended either way."""
    with process:
        try:
            stdout, stderr = process.communicate(timeout=seconds)
        finally:
            process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
