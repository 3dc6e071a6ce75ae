"""Finds the cluster and the credentials for it, and keeps them fresh."""

import asyncio
import hashlib
import math
import os
import ssl
import time
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import structlog
from kubernetes.aio import config
from kubernetes.aio.client import Configuration
from kubernetes.aio.client.rest import RESTClientObject

from webhook.engine.errors import InputError
from webhook.engine.model import Object
from webhook.kube.kubeconfig import current_context
from webhook.kube.outbound import checked_proxy, proxy_for
from webhook.kube.plugin import Issued, run_plugin

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_RENEW_AT_MOST_EVERY = 1.0
# With any of these, client-go does not run a user's plugin.
_BEFORE_A_PLUGIN = {"token", "tokenFile", "username", "client-certificate", "client-certificate-data"}
_MEANT_TO_LOG_IN = _BEFORE_A_PLUGIN | {"auth-provider", "client-key", "client-key-data"}

log = structlog.get_logger()


@dataclass(frozen=True)
class Login:
    """What one call is made with. Two are equal if the API server would see no difference."""

    authorization: str = field(repr=False)
    # A digest of all that a connection is made with, such as the client certificate.
    connection: bytes
    configuration: Any = field(compare=False, repr=False)


@dataclass
class _Loaded:
    configuration: Any = field(default_factory=Configuration)
    namespace: str = "default"
    connection: bytes = b""
    expires: float = math.inf
    # Holds a plugin's certificate and key, because Python reads those only from files.
    folder: TemporaryDirectory[str] | None = None

    def discard(self) -> None:
        if self.folder:
            self.folder.cleanup()


class Credentials:
    """The pod's account, else a kubeconfig. A kubeconfig that is named by flag beats both."""

    def __init__(self, kubeconfig: str = "") -> None:
        self._in_cluster = not kubeconfig and "KUBERNETES_SERVICE_HOST" in os.environ and _POD_NAMESPACE.exists()
        # Never ~/.kube/config: a server that writes status must not find a production cluster by accident.
        self._kubeconfig = kubeconfig or os.environ.get("KUBECONFIG", "")
        self._loaded = _Loaded()
        self._tried_at = -math.inf
        self._renewal: asyncio.Task[None] | None = None

    @property
    def namespace(self) -> str:
        return self._loaded.namespace

    async def load(self) -> None:
        """If it fails, what was loaded before stays in use."""
        if not self._in_cluster and not self._kubeconfig:
            raise InputError("there is no cluster: give --kubeconfig or KUBECONFIG, or --facts PATH to run without one")
        loaded = _Loaded()
        try:
            await (_from_pod(loaded) if self._in_cluster else _from_kubeconfig(loaded, self._kubeconfig))
            _prepare_connection(loaded)
        except Exception as error:
            loaded.discard()
            source = "the service account" if self._in_cluster else self._kubeconfig
            raise InputError(f"cannot use {source}: {_reason(error)}") from error
        self._loaded.discard()
        self._loaded = loaded

    async def login(self) -> Login:
        if time.time() >= self._loaded.expires:
            await self._renew()
        loaded = self._loaded
        # This is where the library rereads the pod's token, once a minute.
        authorization = await loaded.configuration.get_api_key_with_prefix("BearerToken")
        return Login((authorization or "").strip(), loaded.connection, loaded.configuration)

    async def replace(self, refused: Login) -> bool:
        """For after a 401. Says whether there now is another login to try."""
        if await self.login() == refused:
            await self._renew()
        return await self.login() != refused

    async def _renew(self) -> None:
        if self._renewal is None and time.monotonic() - self._tried_at > _RENEW_AT_MOST_EVERY:
            self._renewal = asyncio.create_task(self._reload())
        if self._renewal:
            # All callers share one run of a plugin, and one that gives up waiting does not end it.
            await asyncio.shield(self._renewal)

    async def _reload(self) -> None:
        try:
            await self.load()
        except InputError as error:
            log.warning("credentials could not be renewed", error=str(error))
        finally:
            self._renewal, self._tried_at = None, time.monotonic()


async def _from_pod(loaded: _Loaded) -> None:
    config.load_incluster_config(client_configuration=loaded.configuration)
    loaded.namespace = _POD_NAMESPACE.read_text().strip()


async def _from_kubeconfig(loaded: _Loaded, paths: str) -> None:
    context = current_context(paths)
    if "server" not in context.cluster:
        raise InputError("its cluster has no server")
    plugin = context.user.pop("exec", None)
    if plugin is not None and not context.user.keys() & _BEFORE_A_PLUGIN:
        context.user.update(_as_user(await run_plugin(plugin, context.cluster), loaded))
    configuration, loaded.namespace = loaded.configuration, context.namespace
    await config.load_kube_config_from_dict(context.as_kubeconfig(), client_configuration=configuration)
    _, _, token = configuration.api_key.get("BearerToken", "").strip().partition(" ")
    if not token.isprintable():
        raise InputError("its token holds a control character")
    if context.user.keys() & _MEANT_TO_LOG_IN and not (token or configuration.cert_file):
        raise InputError("its user gives no token and no certificate that can be used")


def _as_user(issued: Issued, loaded: _Loaded) -> Object:
    loaded.expires = issued.expires
    user = {"token": issued.token} if issued.token else {}
    if issued.client_certificate_data:
        loaded.folder = TemporaryDirectory(prefix="gatehouse-")
        pair = Path(loaded.folder.name, "client.pem")
        pair.write_text(f"{issued.client_certificate_data}\n{issued.client_key_data}")
        user |= {"client-certificate": str(pair), "client-key": str(pair)}
    return user


def _prepare_connection(loaded: _Loaded) -> None:
    configuration = loaded.configuration
    own_proxy = configuration.proxy
    configuration.proxy = checked_proxy(own_proxy, "its proxy-url") if own_proxy else proxy_for(configuration.host)
    # The library's buffer of 2 MiB is for its own watch, which needs a whole event to fit.
    configuration.client_session_kwargs = {"trust_env": False, "read_bufsize": 2**16}
    # From 3.13 Python refuses the CAs of many older clusters, which kubectl accepts. They are still verified.
    configuration.disable_strict_ssl_verification = True
    # This loads the certificates, so that one which cannot be used is refused now.
    RESTClientObject(configuration)
    files = filter(None, [configuration.ssl_ca_cert, configuration.cert_file])
    parts = [configuration.host, configuration.proxy, *(Path(file).read_bytes() for file in files)]
    loaded.connection = hashlib.sha256(repr(parts).encode()).digest()


def _reason(error: Exception) -> str:
    if isinstance(error, ssl.SSLError):
        return f"its certificates cannot be used: {error}"
    # The loaders raise whatever a malformed file leads to, and a YAML error would quote the file's tokens.
    return str(error) if isinstance(error, InputError | config.ConfigException | OSError) else "it is malformed"
