"""Runs the real kustomize, as closely confined as the system and the options permit."""

import os
import re
import subprocess
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from webhook.engine.errors import InputError
from webhook.repo.confinement import SHIM_VARIABLE, TIMEOUT_SECONDS, Confinement, find, finish, start
from webhook.repo.externals import External

# These say nothing of the cause: warnings, the frame of kubectl's log line, and a quoted configuration.
_NOISE = re.compile(
    r'^# Warning.*|^E\d{4} .* err=[<"]|^ >$|^[Ee]rror: | with config: `(?s:.*?)^[ \t]*`(?=: )', re.MULTILINE
)
# kustomize takes a patch that is written in place for a file's name if it cannot parse it.
_PATCH_AS_A_PATH = re.compile(r"evalsymlink failure on '(?!.*' : )(?s:.*)")
# These errors repeat a patch, or a generator's literals or env file, and those are often a Secret's.
_QUOTING = {
    re.compile(r": node contents:.*"): "",
    re.compile(r"(patch and path can't be set at the same time).*"): r"\1",
    re.compile(r"literal sources \[.*"): "a generator's literal is not valid; write each as key=value",
    re.compile(r"(env source files: \[[^]]*\]): (?!evalsymlink|open |read |security).*"): r"\1: a line is not valid",
}
# In these errors a long dump of Go values stands before the cause.
_DUMPS = {
    re.compile(r"map\[string\]interface \{\}\(nil\): (yaml: invalid map key).*"): r"\1",
    re.compile(r'&\{.*?\}: id resid.ResId\{.*? Kind:"(\w*)".*? Name:("[^"]*").*?\}'): r"for \1 \2:",
    re.compile(r"map\[string\]interface \{\}\(nil\): (yaml: cannot decode \S+) `.*`"): r"\1",
}
_LEVEL = re.compile(r"recursed accumulation of (?:path|component) '([^']*)': ")
_MEMBER = re.compile(r"accumulating resources from '([^']*)': (.*)")


class BuildFailed(Exception):
    """`folder` is that of the inner kustomization at fault, and `member` its entry, where kustomize names them."""

    def __init__(self, cause: str, folder: str = "", member: str = "") -> None:
        super().__init__(cause)
        self.folder, self.member = folder, member


class Kustomize:
    def __init__(self, scratch: Path, allowed: Collection[External]) -> None:
        """kustomize will be able to read `scratch`, and nothing else."""
        if program := find("kustomize"):
            self._command = [program, "build", *(["--enable-exec"] if External.PLUGINS in allowed else [])]
        elif program := find("kubectl"):
            self._command = [program, "kustomize"]
        else:
            where = "https://kubectl.docs.kubernetes.io/installation/"
            raise InputError(f"-k needs kustomize or kubectl, and neither is on the PATH; install one from {where}")
        helm = find("helm") if External.HELM in allowed else None
        if External.HELM in allowed:
            self._command += ["--enable-helm", "--helm-command", helm or "helm"]
        if External.PLUGINS in allowed:
            # Plugins reach their files through links.
            self._command += ["--enable-alpha-plugins", "--load-restrictor", "LoadRestrictionsNone"]
        # git and plugins work with the user's own programs and credentials, wherever those are.
        trusted = External.REMOTE in allowed or External.PLUGINS in allowed
        self._confinement = None if trusted else _closest_confinement(scratch, self._command, helm)
        self._environment = {
            name: value for name, value in os.environ.items() if trusted or helm or SHIM_VARIABLE.fullmatch(name)
        }
        if External.REMOTE not in allowed:
            self._environment["GIT_ALLOW_PROTOCOL"] = ""

    def build(self, folder: Path) -> bytes:
        command = [*self._command, str(folder)]
        try:
            process = self._confinement.start(command) if self._confinement else start(command, self._environment)
            done = finish(process, TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise BuildFailed(f"it did not end in {TIMEOUT_SECONDS} seconds") from None
        except OSError as error:
            raise BuildFailed(f"cannot run {self._command[0]}: {error.strerror}") from error
        if done.returncode:
            raise _failure(done.stderr.decode(errors="replace"))
        return done.stdout


def _closest_confinement(scratch: Path, command: list[str], helm: str | None) -> Confinement | None:
    """None where the system has no Landlock, or a program is a script that needs others. The copy is safe by itself."""
    home = scratch / "home"
    home.mkdir()
    files_only = Confinement(home, [command[0]], readable=[scratch], network=True)
    candidates, trials = [replace(files_only, network=False), files_only], [[*command, "--help"]]
    if helm:
        # It downloads charts into the copy.
        candidates = [replace(files_only, programs=[command[0], helm], writable=[scratch])]
        trials.append([helm, "version"])
    for candidate in candidates:
        with suppress(OSError, subprocess.TimeoutExpired):
            if all(finish(candidate.start(trial), TIMEOUT_SECONDS).returncode == 0 for trial in trials):
                return candidate
    return None


def _failure(stderr: str) -> BuildFailed:
    """The innermost error. kustomize wraps it once for each level, and quotes whole objects and patches in it."""
    text = _PATCH_AS_A_PATH.sub("a patch cannot be parsed; give it a kind and a metadata.name", _NOISE.sub("", stderr))
    text = " ".join(text.split())
    levels = list(_LEVEL.finditer(text))
    text = text[levels[-1].end() :] if levels else text
    if member := _MEMBER.search(text):
        # It tries each entry as a file and as a folder, and reports both attempts.
        text = member[2].partition("': must build at directory")[0]
    for quoting, plain in (_QUOTING | _DUMPS).items():
        text = quoting.sub(plain, text)
    cause = re.split(r"\{|\[patch: ", text)[0].strip().removesuffix(" from")
    return BuildFailed(cause or "it gave no reason", levels[-1][1] if levels else "", member[1] if member else "")
