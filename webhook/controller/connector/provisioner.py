"""Brings a Connector's children in line with it, and takes them away in order."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from webhook.controller.adapter import ProvisioningFailed
from webhook.controller.children import ORIGIN_LABEL, PARENT_ANNOTATION, Children, Owner, not_ours
from webhook.controller.conditions import Condition
from webhook.controller.connector import layout, node_secret, overlay
from webhook.controller.connector.resources import SERVICE_MONITOR, STATEFUL_SET
from webhook.controller.connector.tailnet import Tailnet
from webhook.controller.context import Context
from webhook.controller.supervisor import Job
from webhook.core.facts import Source
from webhook.core.model import Key, Object, Resource, metadata_map
from webhook.core.resources import SECRET
from webhook.core.text import quote
from webhook.kube.cache import Cache
from webhook.rules.tailscale.classes import is_ready
from webhook.rules.tailscale.resources import PROXY_CLASS, SERVICE

# Each replica is a Secret, a volume and a device, and the CRD sets no upper bound.
MAX_REPLICAS = 100


class ProxySettings(NamedTuple):
    namespace: str
    image: str
    default_tags: Sequence[str]
    login_server: str


class ConnectorProvisioner:
    def __init__(self, context: Context, settings: ProxySettings, tailnet: Tailnet) -> None:
        self._context = context
        self._settings = settings
        self._tailnet = tailnet
        self._children = Children(context.client, settings.namespace)
        # While a Secret cannot be written, each retry would otherwise mint another key.
        self._unstored_keys: dict[tuple[str, int, str], str] = {}

    async def provision(self, obj: Object) -> tuple[Condition, Object]:
        class_spec: Object = {}
        if name := obj["spec"].get("proxyClass"):
            proxy_class = await self._context.client.get(PROXY_CLASS, Key("", name))
            if proxy_class is None or not is_ready(proxy_class):
                return Condition(False, "ProxyClassNotReady", f"ProxyClass {quote(name)} is missing or not Ready"), {}
            class_spec = proxy_class.get("spec", {})
        await self._check_provisionable(obj)
        owner = Owner(obj, layout.base_name(obj))

        stateful_set = layout.stateful_set(obj, self._settings.image)
        overlay.apply_class(stateful_set, class_spec)
        stored = await self._children.find(STATEFUL_SET, owner.origin, owner)
        if stored and stored["spec"]["selector"] != stateful_set["spec"]["selector"]:
            # It was kept from an earlier Connector of this name, and a selector cannot be changed.
            await self._children.delete(STATEFUL_SET, stored)
            stored = None
        # The API server refuses pod settings that no CRD checks. Find out before a key is minted.
        await self._children.apply(STATEFUL_SET, stateful_set, stored, owner, dry_run=True)

        await self._ensure(SERVICE, owner.origin, layout.service(obj), owner)
        secrets = [await self._ensure_secret(owner, class_spec, *each) for each in enumerate(layout.secret_names(obj))]
        await self._children.apply(STATEFUL_SET, stateful_set, stored, owner)
        await self._ensure_metrics(owner, class_spec)
        # A pod that is still running would write its Secret again. Its end changes the StatefulSet, which wakes us.
        if (stored or {}).get("status", {}).get("replicas", 0) <= len(secrets):
            await self._remove_nodes(owner, keep=layout.secret_names(obj))
        return Condition(True, "ConnectorCreated", "ConnectorCreated"), _status(obj, secrets)

    async def clean_up(self, obj: Object) -> bool:
        owner = Owner(obj, layout.base_name(obj))
        # The pods go first: while one runs, it can rejoin the tailnet.
        if stateful_set := await self._children.get(STATEFUL_SET, owner.origin, owner):
            await self._children.delete(STATEFUL_SET, stateful_set, foreground=True)
            return False
        await self._remove_nodes(owner, keep=[])
        await self._ensure(SERVICE, owner.origin, None, owner)
        await self._ensure_metrics(owner, {})
        return True

    def failure(self, error: Exception, *, deleting: bool) -> Condition:
        return Condition(False, "ConnectorCleanupFailed" if deleting else "ConnectorCreationFailed", str(error))

    def watches(self, objects: Mapping[Key, Object], wake: Callable[[Key], None]) -> list[Job]:
        def child_changed(_: Key, before: _Seen | None, after: _Seen | None) -> None:
            for seen in filter(None, (before, after)):
                wake(Key("", seen.parent))

        def class_changed(changed: Key, _before: _Seen | None, _after: _Seen | None) -> None:
            for key, connector in objects.items():
                if connector["spec"].get("proxyClass") == changed.name:
                    wake(key)

        jobs: list[Job] = []
        for resource in (PROXY_CLASS, STATEFUL_SET, SERVICE, SECRET, SERVICE_MONITOR):
            cache = Cache(
                self._context.watch_client,
                # Metadata only, so that no Secret's content is ever cached.
                Source(resource=resource, keep=_Seen.of, metadata_only=True),
                watch_timeout=self._context.watch_timeout,
                namespace=self._settings.namespace,
                labels="" if resource == PROXY_CLASS else ORIGIN_LABEL,
            )
            cache.listeners.append(class_changed if resource == PROXY_CLASS else child_changed)
            jobs.append(cache.run)
        return jobs

    async def _check_provisionable(self, connector: Object) -> None:
        if connector["spec"].get("tailnet"):
            raise ProvisioningFailed("spec.tailnet needs Tailscale's operator: Gatehouse joins one tailnet")
        if layout.replicas(connector) > MAX_REPLICAS:
            raise ProvisioningFailed(f"spec.replicas is above the provisioner's limit of {MAX_REPLICAS}")
        node_secret.advertised_routes(connector)
        labels = [f"{key}={value}" for key, value in layout.parent_labels(connector).items()]
        if foreign := await self._children.matching(STATEFUL_SET, ",".join([*labels, f"!{ORIGIN_LABEL}"])):
            raise ProvisioningFailed(not_ours(STATEFUL_SET, foreign[0]))

    async def _ensure(self, resource: Resource, name: str, wanted: Object | None, owner: Owner) -> None:
        if wanted is not None:
            await self._children.apply(resource, wanted, await self._children.find(resource, name, owner), owner)
        elif stored := await self._children.get(resource, name, owner):
            await self._children.delete(resource, stored)

    async def _ensure_metrics(self, owner: Owner, class_spec: Object) -> None:
        name = overlay.metrics_name(owner.parent)
        await self._ensure(SERVICE, name, overlay.metrics_service(owner.parent, class_spec), owner)
        await self._ensure(SERVICE_MONITOR, name, overlay.service_monitor(owner.parent, class_spec), owner)

    async def _ensure_secret(self, owner: Owner, class_spec: Object, ordinal: int, name: str) -> Object | None:
        connector, auth_key = owner.parent, ""
        attempt = (connector["metadata"]["uid"], connector["metadata"]["generation"], name)
        stored = await self._children.find(SECRET, name, owner)
        # Once the pod has joined, its key is of no more use and is dropped.
        if not node_secret.device(stored):
            tags = connector["spec"].get("tags") or self._settings.default_tags
            if self._tailnet.mints_keys:
                auth_key = node_secret.unused_auth_key(stored) or self._unstored_keys.get(attempt, "")
            auth_key = self._unstored_keys[attempt] = auth_key or await self._tailnet.auth_key(tags)
        config = node_secret.config(
            connector, class_spec, ordinal, server=self._settings.login_server, auth_key=auth_key
        )
        await self._children.apply(SECRET, node_secret.secret(connector, name, config, stored), stored, owner)
        self._unstored_keys.pop(attempt, None)
        return stored

    async def _remove_nodes(self, owner: Owner, *, keep: Sequence[str]) -> None:
        for secret in await self._children.owned(SECRET, owner):
            if secret["metadata"]["name"] not in keep:
                # The device first: only the Secret remembers its id.
                if device_id := node_secret.text(secret, "device_id"):
                    await self._tailnet.delete_device(device_id)
                await self._children.delete(SECRET, secret)


class _Seen(NamedTuple):
    parent: str
    version: str

    @classmethod
    def of(cls, obj: Object) -> "_Seen":
        return cls(metadata_map(obj, "annotations").get(PARENT_ANNOTATION, ""), obj["metadata"]["resourceVersion"])


def _status(connector: Object, secrets: Sequence[Object | None]) -> Object:
    spec = connector["spec"]
    devices = [device for secret in secrets if (device := node_secret.device(secret))]
    return {
        "subnetRoutes": ",".join(spec.get("subnetRouter", {}).get("advertiseRoutes", [])),
        "isExitNode": bool(spec.get("exitNode")),
        "isAppConnector": "appConnector" in spec,
        "devices": devices or None,
        "hostname": devices[0]["hostname"] if devices else None,
        "tailnetIPs": devices[0]["tailnetIPs"] if devices else None,
    }
