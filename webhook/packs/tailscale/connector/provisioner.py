"""Brings a Connector's children in line with it, and takes them away in order."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from webhook.controller.adapter import Condition, Outcome, ProvisioningFailed
from webhook.controller.children import ORIGIN_LABEL, Children, not_ours
from webhook.controller.context import Context
from webhook.engine.errors import InputError
from webhook.engine.model import Key, Object
from webhook.engine.resources import SECRET
from webhook.kube.client import ApiError
from webhook.packs.tailscale.connector import layout, node_secret, overlay
from webhook.packs.tailscale.connector.auth_keys import AuthKeys
from webhook.packs.tailscale.connector.devices import Devices
from webhook.packs.tailscale.connector.records import Records
from webhook.packs.tailscale.connector.tailnet import SharedKey, Tailnet, TailscaleApi
from webhook.packs.tailscale.proxy_classes import is_ready
from webhook.packs.tailscale.resources import PROXY_CLASS, SERVICE, SERVICE_MONITOR, STATEFUL_SET
from webhook.packs.tailscale.settings import ProvisionerSettings
from webhook.syntax.text import quote

# Each replica is a Secret, a volume and a device, and the CRD sets no upper bound.
MAX_REPLICAS = 100
_CLEANUP_POLL_SECONDS = 5
# The shared key's Secret is not watched, and a corrected key must reach the pods that are waiting for one.
_SHARED_KEY_POLL_SECONDS = 10


class ConnectorProvisioner:
    def __init__(self, context: Context) -> None:
        self._client = context.client
        self._settings = settings = context.settings[ProvisionerSettings]
        self.namespace: str = settings.proxy_namespace
        if self.namespace == context.system_namespace:
            raise InputError("--proxy-namespace is Gatehouse's own, where the proxies could read the webhook's key")
        self._tailnet: Tailnet = (
            SharedKey(context.client, Key(self.namespace, settings.auth_key_secret))
            if settings.auth_key_secret
            else TailscaleApi(
                settings.login_server, Path(settings.oauth_client_id_file), Path(settings.oauth_client_secret_file)
            )
        )
        self._keys = AuthKeys(self._tailnet)

    async def provision(self, obj: Object, children: Children) -> Outcome:
        class_spec: Object = {}
        if name := obj["spec"].get("proxyClass"):
            proxy_class = await self._client.get(PROXY_CLASS, Key("", name))
            if proxy_class is None or not is_ready(proxy_class):
                message = f"ProxyClass {quote(name)} is missing or not Ready"
                return Outcome(Condition(False, "ProxyClassNotReady", message))
            class_spec = proxy_class.get("spec", {})
        await _check_provisionable(obj, children)

        stateful_set = layout.stateful_set(obj, self._settings.proxy_image)
        overlay.apply_class(stateful_set, class_spec)
        stored = await children.find(STATEFUL_SET, layout.base_name(obj))
        if stored and stored["spec"]["selector"] != stateful_set["spec"]["selector"]:
            # It was kept from an earlier Connector of this name, and a selector cannot be changed.
            await children.delete(STATEFUL_SET, stored)
            stored = None
        # The API server refuses pod settings that no CRD checks. Find out before a key is minted.
        await children.apply(STATEFUL_SET, stateful_set, stored, dry_run=True)

        records = Records(obj, children, await children.find(SERVICE, layout.base_name(obj)))
        # Before a Secret is changed, so that the id of a key that is replaced outlives this process.
        records.note_keys(await children.owned(SECRET))
        await records.save()
        try:
            names = enumerate(layout.secret_names(obj))
            secrets = [await self._ensure_secret(obj, children, records, class_spec, *each) for each in names]
            await children.apply(STATEFUL_SET, stateful_set, stored)
            await _ensure_metrics(obj, children, class_spec)
            # A pod that is still running would write its Secret again. Its end changes the StatefulSet, which wakes us.
            scaled_down = (stored or {}).get("status", {}).get("replicas", 0) <= len(secrets)
            devices = Devices(self._client, self._tailnet, obj, children)
            await devices.keep_track(records, remove_surplus=scaled_down)
        except (ApiError, ProvisioningFailed):
            # A failure that lasts must not keep a replaced key valid.
            with suppress(ApiError, ProvisioningFailed):
                await self._revoke_unused_keys(obj, children, records)
            raise
        await self._revoke_unused_keys(obj, children, records)
        return self._outcome(obj, secrets)

    async def clean_up(self, obj: Object, children: Children) -> Outcome:
        # The pods go first: while one runs, it can rejoin the tailnet.
        if stateful_set := await children.get(STATEFUL_SET, layout.base_name(obj)):
            await children.delete(STATEFUL_SET, stateful_set, foreground=True)
            return Outcome(again_after=_CLEANUP_POLL_SECONDS)
        service = await children.get(SERVICE, layout.base_name(obj))
        records = Records(obj, children, service)
        records.note_keys(await children.owned(SECRET))
        await self._keys.revoke(obj, records, keep=[])
        await Devices(self._client, self._tailnet, obj, children).remove_all(records)
        if service:
            await children.delete(SERVICE, service)
        await _ensure_metrics(obj, children, {})
        return Outcome()

    async def _ensure_secret(
        self, connector: Object, children: Children, records: Records, class_spec: Object, ordinal: int, name: str
    ) -> Object:
        stored = await children.find(SECRET, name)
        key = await self._keys.key_for(connector, name, stored, connector["spec"].get("tags") or self._settings.tags)
        config = node_secret.config(
            connector, class_spec, ordinal, server=self._settings.login_server, auth_key=key.secret if key else ""
        )
        secret = node_secret.secret(connector, name, config, stored, key)
        await children.apply(SECRET, secret, stored)
        self._keys.hand_over(connector, name, records)
        return secret

    async def _revoke_unused_keys(self, connector: Object, children: Children, records: Records) -> None:
        await self._keys.revoke(connector, records, keep=await children.owned(SECRET))
        await records.save()

    def _outcome(self, connector: Object, secrets: Sequence[Object]) -> Outcome:
        created = Outcome(Condition(True, "ConnectorCreated", "ConnectorCreated"), _status(connector, secrets))
        if self._tailnet.mints_keys:
            return created
        for secret in secrets:
            if (key := node_secret.auth_key(secret)) and key.secret == node_secret.refused_key(secret):
                message = (
                    f"the pod {Key.of(secret).name} cannot log in with the authkey in Secret "
                    f"{self.namespace}/{self._settings.auth_key_secret}: put a new one there"
                )
                return Outcome(Condition(False, "AuthKeyRefused", message), created.status, _SHARED_KEY_POLL_SECONDS)
        all_joined = all(map(node_secret.device, secrets))
        return created if all_joined else created._replace(again_after=_SHARED_KEY_POLL_SECONDS)


async def _check_provisionable(connector: Object, children: Children) -> None:
    if connector["spec"].get("tailnet"):
        raise ProvisioningFailed("spec.tailnet needs Tailscale's operator: Gatehouse joins one tailnet")
    if layout.replicas(connector) > MAX_REPLICAS:
        raise ProvisioningFailed(f"spec.replicas is above the provisioner's limit of {MAX_REPLICAS}")
    node_secret.advertised_routes(connector)
    labels = [f"{key}={value}" for key, value in layout.parent_labels(connector).items()]
    if foreign := await children.matching(STATEFUL_SET, ",".join([*labels, f"!{ORIGIN_LABEL}"])):
        raise ProvisioningFailed(not_ours(STATEFUL_SET, foreign[0]))


async def _ensure_metrics(connector: Object, children: Children, class_spec: Object) -> None:
    name = overlay.metrics_name(connector)
    await children.ensure(SERVICE, name, overlay.metrics_service(connector, class_spec))
    await children.ensure(SERVICE_MONITOR, name, overlay.service_monitor(connector, class_spec))


def _status(connector: Object, secrets: Sequence[Object]) -> Object:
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
