"""Finds the cluster and the credentials for it."""

import os
import time
from pathlib import Path
from typing import Any

import structlog
from kubernetes.aio import config
from kubernetes.aio.client import Configuration

from webhook.engine.errors import InputError

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_RELOAD_AT_MOST_EVERY = 5.0

log = structlog.get_logger()


class Credentials:
    """The pod's account, else a kubeconfig. A kubeconfig that is named by flag beats both."""

    def __init__(self, kubeconfig: str = "") -> None:
        self.configuration: Any = Configuration()
        # From 3.13 Python refuses the CAs of many older clusters, which kubectl accepts. They are still verified.
        self.configuration.disable_strict_ssl_verification = True
        # The library's buffer of 2 MiB is for its own watch, which needs a whole event to fit.
        self.configuration.client_session_kwargs = {"read_bufsize": 2**16}
        self.namespace = "default"
        self._in_cluster = not kubeconfig and "KUBERNETES_SERVICE_HOST" in os.environ and _POD_NAMESPACE.exists()
        # Never ~/.kube/config: a server that writes status must not find a production cluster by accident.
        self._kubeconfig = kubeconfig or os.environ.get("KUBECONFIG", "")
        self._loaded_at = 0.0

    async def load(self) -> None:
        self._loaded_at = time.monotonic()
        if not self._in_cluster and not self._kubeconfig:
            raise InputError("there is no cluster: give --kubeconfig or KUBECONFIG, or --facts PATH to run without one")
        if not self._in_cluster and not any(
            Path(path).expanduser().is_file() for path in self._kubeconfig.split(os.pathsep)
        ):
            raise InputError(f"the kubeconfig {self._kubeconfig} does not exist")
        try:
            if self._in_cluster:
                config.load_incluster_config(client_configuration=self.configuration)
                self.namespace = _POD_NAMESPACE.read_text().strip()
            else:
                loader = await config.load_kube_config(
                    self._kubeconfig, client_configuration=self.configuration, persist_config=False
                )
                self.namespace = loader.current_context["context"].get("namespace") or "default"
        except Exception as error:
            # The loaders raise whatever a malformed file leads to, and a YAML error would quote the file's tokens.
            reason = error if isinstance(error, config.ConfigException | OSError) else "it is malformed"
            raise InputError(f"cannot use {self._kubeconfig or 'the service account'}: {reason}") from error

    async def renew(self) -> None:
        """For after a 401: the library rereads a token file only once a minute, and never reruns a plugin."""
        if time.monotonic() - self._loaded_at > _RELOAD_AT_MOST_EVERY:
            try:
                await self.load()
            except InputError as error:
                log.warning("credentials could not be renewed", error=str(error))

    async def headers(self) -> dict[str, str]:
        token = await self.configuration.get_api_key_with_prefix("BearerToken")
        return {"Authorization": token.strip()} if token else {}
