"""Gets, upserts and deletes tokens by running the user's own `tctl`.

Teleport has no Python client, and `tctl` knows every route to a cluster and every join method. A token's name may be a
secret, so neither the arguments nor the output leave this file, except for the lines that state an error.
"""

import asyncio
import contextlib
import itertools
import os
import re
import shutil
import signal
from asyncio.subprocess import PIPE
from typing import NamedTuple

import msgspec

from webhook.engine.errors import InputError
from webhook.engine.model import Object
from webhook.engine.secret_names import HIDDEN_NAME
from webhook.packs.teleport.settings import TokenSyncSettings
from webhook.syntax.text import printable, quote

# What it takes to reach a server. TELEPORT_* variables and a profile in the home could point tctl at another one.
_PASSED_ON = ("PATH", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_DIR", "SSL_CERT_FILE")
_FIXED = {"HOME": "/nonexistent", "TELEPORT_TOOLS_VERSION": "off"}

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_ERROR = "ERROR:"
# Teleport writes stars over the first three quarters of the name.
_NOT_FOUND = re.compile(r"provisioning token\(([^()]+)\) not found")
# A newer tctl puts this line before the cause. It holds the name unmasked, and says nothing that we do not know.
_CONTEXT = {"get": 'getting resource "{}" of type "token"', "rm": 'error deleting resource "{}" of type "token"'}


class TctlFailed(Exception):
    """Its message may quote the token's name."""

    def without(self, name: str) -> str:
        return re.sub(rf"{re.escape(name)}|\*+[a-z0-9.-]+", HIDDEN_NAME, str(self), flags=re.IGNORECASE)


class TokenMetadata(msgspec.Struct, omit_defaults=True):
    name: str
    description: str = ""
    labels: dict[str, str] = {}
    expires: str | None = None


class JoinToken(msgspec.Struct, omit_defaults=True):
    kind: str
    version: str
    metadata: TokenMetadata
    spec: Object
    status: Object | None = None


class _TctlRun(NamedTuple):
    exit_code: int | None
    output: bytes
    complaint: str

    def is_not_found(self, name: str) -> bool:
        """Whether tctl said that the token does not exist.

        Only its text tells, since every failure exits with 1. A false yes would overwrite another's token, or leave one
        of ours behind.
        """
        said = _NOT_FOUND.fullmatch(self.complaint)
        return self.exit_code == 1 and said is not None and said[1].strip("*") in name

    def check(self, verb: str) -> None:
        if self.exit_code != 0:
            cause = printable(self.complaint) or "it did not say why"
            raise TctlFailed(f"tctl {verb} failed with exit code {self.exit_code}: {cause}")


class Tctl:
    def __init__(self, settings: TokenSyncSettings) -> None:
        if not (program := shutil.which(settings.tctl)):
            raise InputError(f"--tctl: {quote(settings.tctl)} is not a program that can be run")
        self._command = (program, "--identity", settings.identity, "--auth-server", settings.auth_server)
        self._environment = {name: value for name, value in os.environ.items() if name.upper() in _PASSED_ON} | _FIXED
        self._timeout = settings.tctl_timeout

    async def get(self, name: str) -> JoinToken | None:
        run = await self._run("get", name, f"token/{name}", "--format=json")
        if run.is_not_found(name):
            return None
        run.check("get")
        with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
            [token] = msgspec.json.decode(run.output, type=tuple[JoinToken])
            if token.metadata.name == name:
                return token
        raise TctlFailed("tctl get did not print the token as a JSON list of one")

    async def upsert(self, token: JoinToken) -> None:
        run = await self._run("create", token.metadata.name, "--force", stdin=msgspec.json.encode(token))
        run.check("create")

    async def delete(self, name: str) -> None:
        run = await self._run("rm", name, f"token/{name}")
        if not run.is_not_found(name):
            run.check("rm")

    async def _run(self, verb: str, name: str, *arguments: str, stdin: bytes = b"") -> _TctlRun:
        try:
            # In a session of its own it has no terminal to ask for MFA on, and can be ended with all its children.
            process = await asyncio.create_subprocess_exec(
                *(*self._command, verb, *arguments),
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                env=self._environment,
                start_new_session=True,
            )
        except OSError as error:
            raise TctlFailed(f"tctl cannot be run: {error.strerror}") from None
        try:
            async with asyncio.timeout(self._timeout):
                output, errors = await process.communicate(stdin)
        except BaseException as error:
            # Also when the Lease is lost, after which nothing more may be written.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            if isinstance(error, TimeoutError):
                raise TctlFailed(f"tctl {verb} did not finish within {self._timeout}") from None
            raise
        return _TctlRun(process.returncode, output, _complaint(errors, _CONTEXT.get(verb, "").format(name)))


def _complaint(errors: bytes, context: str) -> str:
    """What went wrong, in one line and without `context`. Cluster alerts and logs go to the same stream.

    Under the line that is marked as the error, each of its causes has a line that starts with a tab.
    """
    lines = [line for line in _COLOUR.sub("", errors.decode(errors="replace")).splitlines() if line.strip()]
    marked = [index for index, line in enumerate(lines) if line.lstrip().startswith(_ERROR)]
    if not marked:
        return lines[-1].strip() if lines else ""
    first, *rest = lines[marked[-1] :]
    error = first.strip().removeprefix(_ERROR).strip()
    causes = [line.strip() for line in itertools.takewhile(lambda line: line.startswith("\t"), rest)]
    return ": ".join(causes if error == context else [error, *causes])
