"""Runs a kubeconfig's exec plugin, as client-go does.

The library only logs a plugin's failure and goes on without credentials. It also knows no `provideClusterInfo`, and
drops a certificate's expiry.
"""

import asyncio
import base64
import contextlib
import math
import os
from asyncio.subprocess import DEVNULL, PIPE
from datetime import datetime
from pathlib import Path

import msgspec

from webhook.engine.errors import InputError
from webhook.engine.model import Object
from webhook.syntax.text import printable, quote, shorten

TIMEOUT_SECONDS = 60

_CLUSTER_FIELDS = (
    "server",
    "tls-server-name",
    "insecure-skip-tls-verify",
    "certificate-authority-data",
    "proxy-url",
    "disable-compression",
)
_CLUSTER_EXTENSION = "client.authentication.k8s.io/exec"


class Issued(msgspec.Struct, rename="camel"):
    token: str | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None
    expiration_timestamp: datetime | None = None

    @property
    def expires(self) -> float:
        return self.expiration_timestamp.timestamp() if self.expiration_timestamp else math.inf


class _Answer(msgspec.Struct, rename="camel"):
    api_version: str
    status: Issued


async def run_plugin(plugin: Object, cluster: Object) -> Issued:
    """Gives a token, a certificate with its key, or both. Anything else is an `InputError`."""
    if not plugin.get("command") or not plugin.get("apiVersion"):
        raise InputError("its exec plugin needs a command and an apiVersion")
    try:
        return _issued(await _output(plugin, cluster), plugin["apiVersion"])
    except InputError as error:
        raise InputError(f"the exec plugin {quote(plugin['command'])} {error}") from error


async def _output(plugin: Object, cluster: Object) -> bytes:
    interactive = plugin.get("interactiveMode") != "Never" and os.isatty(0)
    if plugin.get("interactiveMode") == "Always" and not interactive:
        raise InputError("needs a terminal, because its interactiveMode is Always")
    spec: Object = {"interactive": interactive}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = _cluster_info(cluster)
    request = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec}
    env = os.environ | {each["name"]: each.get("value") or "" for each in plugin.get("env") or ()}
    try:
        process = await asyncio.create_subprocess_exec(
            plugin["command"],
            *plugin.get("args") or (),
            env=env | {"KUBERNETES_EXEC_INFO": msgspec.json.encode(request).decode()},
            stdout=PIPE,
            # At a terminal it may ask the user to log in, which takes as long as it takes.
            stdin=None if interactive else DEVNULL,
            stderr=None if interactive else PIPE,
        )
    except OSError as error:
        raise InputError(_with(f"cannot be run ({error.strerror})", plugin.get("installHint") or "")) from error
    try:
        async with asyncio.timeout(None if interactive else TIMEOUT_SECONDS):
            output, complaint = await process.communicate()
    except TimeoutError as error:
        raise InputError(f"did not finish within {TIMEOUT_SECONDS:g} s") from error
    finally:
        if process.returncode is None:
            process.kill()
            # The wait is bounded, because a child of the plugin can hold its output open.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 1)
    if process.returncode:
        said = (complaint or b"").decode(errors="replace")
        raise InputError(_with(f"failed with exit code {process.returncode}", said))
    return output


def _cluster_info(cluster: Object) -> Object:
    info = {field: cluster[field] for field in _CLUSTER_FIELDS if field in cluster}
    if "certificate-authority" in cluster and "certificate-authority-data" not in cluster:
        authority = Path(cluster["certificate-authority"]).read_bytes()
        info["certificate-authority-data"] = base64.b64encode(authority).decode()
    extensions = {each.get("name"): each.get("extension") for each in cluster.get("extensions", ())}
    return info | {"config": extensions.get(_CLUSTER_EXTENSION)}


def _issued(output: bytes, api_version: str) -> Issued:
    try:
        answer = msgspec.json.decode(output, type=_Answer)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"printed no ExecCredential: {error}") from error
    if answer.api_version != api_version:
        raise InputError(f"answered with apiVersion {quote(answer.api_version)}, not {quote(api_version)}")
    issued = answer.status
    if bool(issued.client_certificate_data) != bool(issued.client_key_data):
        raise InputError("gave only one of clientCertificateData and clientKeyData")
    if not (issued.token or issued.client_key_data):
        raise InputError("gave neither a token nor a certificate")
    return issued


def _with(message: str, detail: str) -> str:
    return ": ".join(filter(None, [message, shorten(printable(" ".join(detail.split())), 300)]))
