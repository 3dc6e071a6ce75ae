"""Logs in to Vault."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from webhook.engine.fields import Field
from webhook.engine.model import Object
from webhook.packs.external_secrets.supported.providers import RetrySettings, VaultAuth, VaultSettings
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.packs.external_secrets.sync.providers.credentials import StoreCredentials
from webhook.packs.external_secrets.sync.providers.http import TIMEOUT_SECONDS, Retries, Server, Tls, server_at
from webhook.syntax.durations import parse_duration

_TOKEN, NAMESPACE_HEADER = "X-Vault-Token", "X-Vault-Namespace"
# As Vault's own client has it.
_DEFAULT_RETRIES = 2


def login_headers(settings: VaultSettings) -> dict[str, str]:
    """The headers for calls about the token, which may belong to another Vault namespace than the secrets do."""
    return {NAMESPACE_HEADER: settings.auth.namespace} if settings.auth and settings.auth.namespace is not None else {}


@asynccontextmanager
async def logged_in(
    settings: VaultSettings, retries: RetrySettings | None, credentials: StoreCredentials
) -> AsyncIterator[Server]:
    """A token that a login gave is revoked at the end. One that was given in a Secret never is."""
    tls, auth = Tls(await credentials.authority(settings)), settings.auth
    if (certificate := settings.tls.cert_secret_ref) and (key := settings.tls.key_secret_ref):
        pair = await credentials.secret(certificate, "tls.crt"), await credentials.secret(key, "tls.key")
        tls = Tls(tls.authority, *pair)
    async with server_at(settings.server, tls, _retries(retries)) as server:
        server.headers |= settings.headers | ({NAMESPACE_HEADER: settings.namespace} if settings.namespace else {})
        if auth and auth.token_secret_ref:
            server.headers[_TOKEN] = await credentials.text(auth.token_secret_ref)
        if auth is None or auth.token_secret_ref:
            yield server
            return
        mount, proof = await _proof(auth, credentials)
        answer = await server.call("POST", f"v1/auth/{mount}/login", proof, headers=login_headers(settings))
        server.headers[_TOKEN] = Field(answer.expect_success("log in"))["auth"]["client_token"].text()
        try:
            yield server
        finally:
            # This also runs when the time of the pass is up, so it has a limit of its own.
            with suppress(Failure, TimeoutError):
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    await server.call("POST", "v1/auth/token/revoke-self", headers=login_headers(settings))


def _retries(settings: RetrySettings | None) -> Retries:
    """As in the operator, `retrySettings` without `maxRetries` means no retry."""
    if settings is None:
        return Retries(_DEFAULT_RETRIES)
    interval = parse_duration(settings.retry_interval) if settings.retry_interval else None
    if settings.retry_interval and interval is None:
        raise Failure("retrySettings.retryInterval is not a Go duration")
    return Retries(settings.max_retries, interval)


async def _proof(auth: VaultAuth, credentials: StoreCredentials) -> tuple[str, Object]:
    """The mount to log in at, and what to send there."""
    if role := auth.app_role:
        secret_id = await credentials.text(role.secret_ref)
        return role.path, {"role_id": role.role_id or await credentials.text(role.role_ref), "secret_id": secret_id}
    if (method := auth.kubernetes) is None:
        raise Failure("auth has none of tokenSecretRef, appRole and kubernetes")
    if method.service_account_ref:
        jwt = await credentials.account_token(method.service_account_ref)
    elif method.secret_ref:
        jwt = await credentials.text(method.secret_ref, "token")
    else:
        raise Failure("auth.kubernetes needs serviceAccountRef or secretRef, since Gatehouse's own token is never sent")
    return method.mount_path, {"role": method.role, "jwt": jwt}
