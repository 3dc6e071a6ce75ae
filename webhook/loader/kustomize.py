"""Runs the real kustomize."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from webhook.engine.errors import InputError
from webhook.loader.externals import External

_TIMEOUT_SECONDS = 300
_FLAGS = {External.HELM: ["--enable-helm"], External.PLUGINS: ["--enable-alpha-plugins"]}
# Warnings, the frame of kubectl's log line, and a quoted configuration.
_NOISE = re.compile(r'^# Warning.*|^E\d{4} .* err=[<"]|^ >$|^[Ee]rror: | with config: `[^`]*`', re.MULTILINE)
# What kustomize says of a generator's literals and env files repeats them, and they are often a Secret's.
_GENERATOR_FAULTS = {
    re.compile(r"literal sources \[.*"): "a generator's literal is not valid; write each as key=value",
    re.compile(r"(env source files: \[[^]]*\]): (?!evalsymlink|open |read |security).*"): r"\1: a line is not valid",
}
_LEVEL = re.compile(r"recursed accumulation of (?:path|component) '([^']*)': ")
_MEMBER = re.compile(r"accumulating resources from '([^']*)': (.*)")


class BuildFailed(Exception):
    """`folder` is that of the inner kustomization at fault, and `member` its entry, where kustomize names them."""

    def __init__(self, cause: str, folder: str = "", member: str = "") -> None:
        super().__init__(cause)
        self.folder, self.member = folder, member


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
            raise _failure(done.stderr.decode(errors="replace"))
        return done.stdout


def _failure(stderr: str) -> BuildFailed:
    """The innermost error. kustomize wraps it once for each level, and quotes whole objects and patches in it."""
    text = " ".join(_NOISE.sub("", stderr).split())
    levels = list(_LEVEL.finditer(text))
    text = text[levels[-1].end() :] if levels else text
    if member := _MEMBER.search(text):
        # It tries each entry as a file and as a folder, and reports both attempts.
        text = member[2].partition("': must build at directory")[0]
    for quoting, plain in _GENERATOR_FAULTS.items():
        text = quoting.sub(plain, text)
    cause = re.split(r"\{|\[patch: ", text)[0].strip().removesuffix(" from")
    return BuildFailed(cause or "it gave no reason", levels[-1][1] if levels else "", member[1] if member else "")
