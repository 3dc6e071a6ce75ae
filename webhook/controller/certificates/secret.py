"""Serves the certificate in a Secret, and keeps the `caBundle` of the webhook configurations in step with it.

The Secret is read through the API, because a mounted one can lag by over a minute. Every replica runs this. All writes
are conditional, so of replicas that race one wins and the others adopt its result.
"""

import asyncio
import base64
import contextlib
from collections.abc import Callable
from datetime import UTC, datetime

import structlog

from webhook.controller.certificates import pki, rotation
from webhook.controller.certificates.rotation import BUNDLE, CERTIFICATE, KEY, Policy, State
from webhook.engine.model import DOMAIN, Key, Object, Resource, metadata_map
from webhook.engine.registration import MUTATING, MUTATING_NAME, VALIDATING, VALIDATING_NAME
from webhook.engine.resources import SECRET
from webhook.engine.world import Source
from webhook.kube.cache import Cache
from webhook.kube.client import ApiError, Client
from webhook.kube.pacing import backoff

FORMAT = "1"
FORMAT_ANNOTATION = f"{DOMAIN}/format"
_SINCE_ANNOTATION = f"{DOMAIN}/rotation-step-since"
_CONFIGURATIONS = {MUTATING: MUTATING_NAME, VALIDATING: VALIDATING_NAME}

log = structlog.get_logger()


class SecretKeeper:
    def __init__(
        self,
        client: Client,
        secret: Key,
        offer: Callable[[bytes, bytes], None],
        *,
        policy: Policy | None,
        inject: bool,
        watch_timeout: float,
    ) -> None:
        """With a `policy` the Secret is ours to write. `offer` raises ValueError for a pair that cannot be served."""
        self._client = client
        self._secret = secret
        self._offer = offer
        self._policy = policy
        self._configurations = _CONFIGURATIONS if inject else {}
        self._watch_timeout = watch_timeout
        self._changed = asyncio.Event()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for resource, name in {SECRET: self._secret.name, **self._configurations}.items():
                source = Source(resource=resource, keep=_version, metadata_only=True, only_name=name)
                cache = Cache(self._client, source, watch_timeout=self._watch_timeout, namespace=self._secret.namespace)
                cache.listeners.append(lambda *_: self._changed.set())
                tasks.create_task(cache.run())
            await self._follow()

    async def _follow(self) -> None:
        period = min(60, self._policy.certificate_lifetime.total_seconds() / 8) if self._policy else 60
        failures = 0
        while True:
            self._changed.clear()
            try:
                await self._step()
                failures = 0
            except (ApiError, ValueError) as error:
                failures += 1
                if not (isinstance(error, ApiError) and error.is_conflict):
                    log.warning("the certificate is not in order", secret=self._secret.name, error=str(error))
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(
                    backoff(failures, first=0.1, longest=min(period, 10)) if failures else period
                ):
                    await self._changed.wait()

    async def _step(self) -> None:
        # Read before the Secret: if another replica registers a newer bundle meanwhile, our write conflicts.
        configurations = {
            resource: stored
            for resource, name in self._configurations.items()
            if (stored := await self._client.get(resource, Key("", name)))
        }
        secret = await self._client.get(SECRET, self._secret)
        if self._policy and metadata_map(secret or {}, "annotations").get(FORMAT_ANNOTATION, FORMAT) == FORMAT:
            secret = await self._rotate(secret, self._policy, list(configurations.values()))
        if secret is None:
            raise ValueError("the Secret does not exist")

        data = _state(secret).data
        certificate, key = data.get(CERTIFICATE, b""), data.get(KEY, b"")
        # A broken pair leaves the old one serving, so the old CA must stay registered too.
        self._offer(certificate, key)
        if configurations and not pki.from_pem(data.get(BUNDLE, b"")):
            raise ValueError(f"the Secret has no {BUNDLE} to register")
        for resource, stored in configurations.items():
            await self._inject(resource, stored, data[BUNDLE])

    async def _rotate(self, secret: Object | None, policy: Policy, configurations: list[Object]) -> Object:
        state = _state(secret or {})
        registered = all(_holds(each, state.data.get(BUNDLE, b"")) for each in configurations)
        advanced = rotation.advance(state, policy, datetime.now(UTC), registered=registered)
        if secret is not None and advanced == state:
            return secret
        labels = {"app.kubernetes.io/name": "gatehouse"}
        metadata = {"namespace": self._secret.namespace, "name": self._secret.name, "labels": labels}
        stored: Object = secret or {"type": "kubernetes.io/tls", "metadata": metadata}
        since = advanced.since.isoformat() if advanced.since else ""
        annotations = {**metadata_map(stored, "annotations"), FORMAT_ANNOTATION: FORMAT, _SINCE_ANNOTATION: since}
        body = {
            **stored,
            "metadata": {**stored["metadata"], "annotations": annotations},
            "data": {name: base64.b64encode(value).decode() for name, value in advanced.data.items()},
        }
        return await (self._client.create if secret is None else self._client.update)(SECRET, body)

    async def _inject(self, resource: Resource, configuration: Object, bundle: bytes) -> None:
        if not _holds(configuration, bundle):
            # Only this field: some clusters edit the selectors, and a writer of the whole object would fight them.
            client_config = {"caBundle": base64.b64encode(bundle).decode()}
            webhooks = [{"name": each["name"], "clientConfig": client_config} for each in configuration["webhooks"]]
            await self._client.patch(resource, configuration, {"webhooks": webhooks}, strategic=True)
            log.info("registered the CA bundle", configuration=configuration["metadata"]["name"])


def _version(obj: Object) -> str:
    return str(obj["metadata"]["resourceVersion"])


def _holds(configuration: Object, bundle: bytes) -> bool:
    encoded = base64.b64encode(bundle).decode()
    return all(webhook["clientConfig"].get("caBundle") == encoded for webhook in configuration.get("webhooks") or [])


def _state(secret: Object) -> State:
    data = {name: base64.b64decode(value or "") for name, value in (secret.get("data") or {}).items()}
    try:
        return State(
            data, datetime.fromisoformat(metadata_map(secret, "annotations")[_SINCE_ANNOTATION]).astimezone(UTC)
        )
    except (KeyError, ValueError):
        return State(data)
