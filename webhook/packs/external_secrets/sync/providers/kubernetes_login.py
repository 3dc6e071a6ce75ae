"""Logs in to the cluster that a store names."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import NamedTuple

import yaml

from webhook.engine.fields import Field, Malformed
from webhook.packs.external_secrets.supported.providers import KubernetesSettings
from webhook.packs.external_secrets.sync.errors import Failure, at, bounded
from webhook.packs.external_secrets.sync.keys import decoded
from webhook.packs.external_secrets.sync.providers.credentials import StoreCredentials
from webhook.packs.external_secrets.sync.providers.http import Server, Tls, server_at

# These would run a program in our pod, or send one of its files to a server of the author's choice.
_REFUSED = ("exec", "auth-provider", "tokenFile", "client-certificate", "client-key", "certificate-authority")
_UNSUPPORTED = (
    *("username", "password", "as", "as-uid", "as-groups", "as-user-extra"),
    *("proxy-url", "tls-server-name", "insecure-skip-tls-verify"),
)


class ClusterLogin(NamedTuple):
    address: str
    tls: Tls
    token: str = ""


@asynccontextmanager
async def logged_in(settings: KubernetesSettings, credentials: StoreCredentials) -> AsyncIterator[Server]:
    address, tls, token = await _login(settings, credentials)
    if not (token or tls.certificate):
        raise Failure("there is neither a token nor a client certificate to log in with")
    async with server_at(address if "://" in address else f"https://{address}", tls) as server:
        server.headers |= {"Authorization": f"Bearer {token}"} if token else {}
        yield server


async def _login(settings: KubernetesSettings, credentials: StoreCredentials) -> ClusterLogin:
    if settings.auth_ref:
        text = await credentials.secret(settings.auth_ref)
        with at("the kubeconfig in authRef"):
            return await bounded(credentials.local.lanes, partial(from_kubeconfig, text))
    if (server := settings.server) is None:
        raise Failure("there is neither a server nor an authRef")
    auth, tls = settings.auth, Tls(await credentials.authority(server))
    if auth.cert:
        pair = await credentials.secret(auth.cert.client_cert), await credentials.secret(auth.cert.client_key)
        return ClusterLogin(server.url, Tls(tls.authority, *pair))
    if auth.token:
        return ClusterLogin(server.url, tls, await credentials.text(auth.token.bearer_token))
    return ClusterLogin(
        server.url, tls, await credentials.account_token(auth.service_account) if auth.service_account else ""
    )


def from_kubeconfig(text: bytes) -> ClusterLogin:
    """Reads a kubeconfig. The client library is not used, because it would run the programs that one names."""
    try:
        config = Field(yaml.load(text, yaml.BaseLoader))
        for section in ("cluster", "user"):
            for entry in config[f"{section}s"].items():
                if name := _first_set(entry[section], _REFUSED):
                    raise Failure(f"{name} is refused: a kubeconfig may run nothing and name no file")
        context = _entry(config, "context", config["current-context"].text())
        cluster, user = (_entry(config, section, context[section].text()) for section in ("cluster", "user"))
        if name := _first_set(cluster, _UNSUPPORTED) or _first_set(user, _UNSUPPORTED):
            raise Failure(f"{name} is not supported")
        parts = cluster["certificate-authority-data"], user["client-certificate-data"], user["client-key-data"]
        tls = Tls(*(decoded(part.text().encode(), "Base64") for part in parts))
        return ClusterLogin(cluster["server"].text(), tls, user["token"].text().strip())
    except (yaml.YAMLError, Malformed, ValueError):
        raise Failure("it is malformed") from None


def _first_set(fields: Field, names: tuple[str, ...]) -> str:
    return next((name for name in names if fields[name].value not in (None, "", "null", "false")), "")


def _entry(config: Field, section: str, name: str) -> Field:
    for entry in config[f"{section}s"].items():
        if entry["name"].text() == name:
            return entry[section]
    raise Failure(f"it has no current {section}")
