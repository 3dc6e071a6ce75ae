"""Resolves a store's references to Secrets, ConfigMaps and service accounts. Providers read nothing else of ours."""

import base64
from contextlib import suppress
from dataclasses import dataclass

from webhook.engine.model import Key, Resource
from webhook.engine.resources import SECRET
from webhook.kube.client import Client
from webhook.packs.external_secrets.supported.providers import AccountRef, Authority, ObjectRef, SecretRef
from webhook.packs.external_secrets.sync.documents import decode_text
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.packs.external_secrets.sync.local import Local
from webhook.packs.external_secrets.sync.stores import SyncedStore
from webhook.syntax.names import is_dns_subdomain
from webhook.syntax.text import quote

_SELF_REVIEW = Resource("authentication.k8s.io", "v1", "SelfSubjectReview", "selfsubjectreviews", namespaced=False)
# The shortest that Kubernetes grants.
_TOKEN_SECONDS = 600


class NeedsConsumer(Exception):
    """A cluster store leaves a namespace to whoever uses it, so it cannot be probed."""


class Identity:
    """Our own user name, which is asked for once."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._name = ""

    async def name(self) -> str:
        if not self._name:
            self._name = (await self._client.create(_SELF_REVIEW, {}))["status"]["userInfo"]["username"]
        return self._name


@dataclass(frozen=True)
class StoreCredentials:
    store: SyncedStore
    # The namespace of the object that uses the store. Empty for a probe.
    consumer: str
    local: Local
    identity: Identity

    async def secret(self, reference: SecretRef, default_key: str = "") -> bytes:
        # The credential itself is easily typed as the `key`.
        entry = reference.key or default_key
        return await self.local.value(SECRET.kind, self._key(reference), entry, quote_entry=not reference.key)

    async def text(self, reference: SecretRef, default_key: str = "") -> str:
        """Without the line break that `echo` leaves."""
        return decode_text(await self.secret(reference, default_key)).strip()

    async def authority(self, server: Authority) -> bytes:
        """PEM, or nothing if the system's CAs are to be trusted."""
        if server.ca_bundle:
            # Upstream also takes a bundle that was encoded twice.
            with suppress(ValueError):
                return base64.b64decode(b"".join(server.ca_bundle.split()), validate=True)
            return server.ca_bundle
        if (reference := server.ca_provider) is None:
            return b""
        return await self.local.value(reference.type, self._key(reference), reference.key)

    async def account_token(self, reference: AccountRef) -> str:
        key = self._key(reference)
        if await self.identity.name() == f"system:serviceaccount:{key.namespace}:{key.name}":
            raise Failure("Gatehouse's own service account is never used for a store: name another")
        request = {
            "metadata": {"namespace": key.namespace},
            "spec": {"audiences": list(reference.audiences), "expirationSeconds": _TOKEN_SECONDS},
        }
        tokens = Resource("", "v1", "TokenRequest", f"serviceaccounts/{key.name}/token")
        return str((await self.local.context.client.create(tokens, request))["status"]["token"])

    def _key(self, reference: ObjectRef) -> Key:
        own, confined = self.store.key.namespace, self.local.context.namespace
        namespace = reference.namespace or own or self.consumer
        if not namespace:
            raise NeedsConsumer
        if own and namespace != own:
            raise Failure(f"a SecretStore reads from its own namespace alone, never from {quote(namespace)}")
        if confined and namespace != confined:
            raise Failure(f"namespace {quote(namespace)} is outside of --namespace")
        if not is_dns_subdomain(reference.name):
            # It is not quoted, since it may be the credential itself.
            raise Failure("a reference's name cannot be that of an object: name the Secret, and not what it holds")
        return Key(namespace, reference.name)
