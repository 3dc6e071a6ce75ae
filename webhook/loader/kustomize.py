"""Runs the real kustomize."""

import os
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from webhook.engine.errors import InputError
from webhook.loader.externals import External

_TIMEOUT_SECONDS = 300
_FLAGS = {External.HELM: ["--enable-helm"], External.PLUGINS: ["--enable-alpha-plugins"]}


class BuildFailed(Exception):
    pass


class Kustomize:
    def __init__(self, allowed: Collection[External]) -> None:
        if program := shutil.which("kustomize"):
            self._command = [program, "build", *(["--enable-exec"] if External.PLUGINS in allowed else [])]
        elif program := shutil.which("kubectl"):
            self._command = [program, "kustomize"]
        else:
            where = "https://kubectl.docs.kubernetes.io/installation/"
            raise InputError(f"-k needs kustomize or kubectl, and neither is on the PATH; install one from {where}")
        # As Flux builds. The mirror's links need it too.
        self._command += ["--load-restrictor", "LoadRestrictionsNone"]
        self._command += [flag for each in allowed for flag in _FLAGS.get(each, ())]
        # A second guard, beside leaving remote bases out: git may use no protocol at all.
        self._environment = {**os.environ} | ({} if External.REMOTE in allowed else {"GIT_ALLOW_PROTOCOL": ""})

    def build(self, folder: Path) -> bytes:
        try:
            done = subprocess.run(
                [*self._command, str(folder)],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise BuildFailed(f"it did not end in {_TIMEOUT_SECONDS} seconds") from None
        except OSError as error:
            raise BuildFailed(f"cannot run {self._command[0]}: {error.strerror}") from error
        if done.returncode:
            raise BuildFailed(_cause(done.stderr.decode(errors="replace")) or f"it ended with {done.returncode}")
        return done.stdout


def _cause(stderr: str) -> str:
    """The innermost error. kustomize wraps it once for each level, and may print whole objects after it."""
    lines = [line for line in stderr.splitlines() if line.strip() and not line.startswith("# Warning")]
    first = next((line for line in lines if line.lower().startswith("error: ")), lines[-1] if lines else "")
    cause = first.removeprefix("error: ").removeprefix("Error: ")
    for wrapper in ("accumulating resources: ", "accumulation err='", "accumulating resources from "):
        cause = cause.rpartition(wrapper)[2]
    return cause.partition("{")[0].strip()
