"""Removes the devices that a Connector's proxies have left behind. A pod writes its device's id into its Secret."""

from collections.abc import Sequence

from webhook.controller.children import Children
from webhook.engine.model import Key, Object
from webhook.engine.resources import SECRET
from webhook.kube import events
from webhook.kube.client import Client
from webhook.packs.tailscale.connector import layout, node_secret
from webhook.packs.tailscale.connector.records import DeviceIds, Records
from webhook.packs.tailscale.connector.tailnet import Tailnet
from webhook.syntax.text import quote

_BY_HAND = "remove it in the control server's admin console"


class Devices:
    def __init__(self, client: Client, tailnet: Tailnet, connector: Object, children: Children) -> None:
        self._client = client
        self._tailnet = tailnet
        self._connector = connector
        self._children = children

    async def keep_track(self, records: Records, *, remove_surplus: bool) -> None:
        """Records new devices and removes those that they replace, and if asked those of replicas that are gone."""
        secrets, wanted = await self._children.owned(SECRET), layout.secret_names(self._connector)
        held, known = _held(secrets), records.devices or {}
        if records.devices is None:
            await self._report_unrecorded(secrets)
        replaced = {Key.of(each).name: node_secret.replaced_device(each) for each in secrets}
        updated = known | held
        for name, device_id in known.items():
            if name in held and device_id not in held.values():
                await self._tailnet.delete_device(device_id)
            elif name not in held and replaced.get(name) == device_id:
                # The pod has taken its new key and wiped its state. Its request alone proves nothing: one that nobody
                # answered stays in the Secret of a pod that has recovered since.
                await self._tailnet.delete_device(device_id)
                del updated[name]
                if not self._tailnet.mints_keys:
                    await self._warn(f"the pod {name} has given up device {quote(device_id)}: {_BY_HAND}")
            elif name in wanted and name not in held:
                # It is not removed yet, because a pod that is still running serves its routes as that device.
                remedy = "it will be removed once the pod has restarted and joined anew"
                await self._warn(
                    f"Secret {name} has lost the state of device {quote(device_id)}: "
                    + (remedy if self._tailnet.mints_keys else f"restart the pod, and {_BY_HAND}")
                )
        if remove_surplus:
            await self._remove(secrets, updated, keep=wanted)
            updated = {name: device_id for name, device_id in updated.items() if name in wanted}
        if updated != known:
            records.devices = updated
            await records.save()

    async def remove_all(self, records: Records) -> None:
        await self._remove(await self._children.owned(SECRET), records.devices or {}, keep=[])

    async def _remove(self, secrets: Sequence[Object], record: DeviceIds, *, keep: Sequence[str]) -> None:
        """Removes the devices and Secrets of all replicas but `keep`.

        The devices go first, since the Secrets hold their ids.
        """
        devices = [*record.items(), *_held(secrets).items()]
        in_use = {device_id for name, device_id in devices if name in keep}
        for device_id in sorted({device_id for _, device_id in devices} - in_use):
            await self._tailnet.delete_device(device_id)
        for secret in secrets:
            if Key.of(secret).name not in keep:
                await self._children.delete(SECRET, secret)

    async def _report_unrecorded(self, secrets: Sequence[Object]) -> None:
        """Warns of a device whose Secret and Service were both deleted.

        The status still has its name, but removing it would take its id.
        """
        before = [each.get("hostname", "") for each in self._connector.get("status", {}).get("devices", [])]
        now = [device["hostname"] for secret in secrets if (device := node_secret.device(secret))]
        if len(now) < len(before):
            for hostname in sorted({*before} - {*now}):
                await self._warn(f"the id of device {quote(hostname)} was lost with its Secret: {_BY_HAND}")

    async def _warn(self, message: str) -> None:
        await events.warn(self._client, self._connector, "DeviceStateLost", message, recurred=False)


def _held(secrets: Sequence[Object]) -> DeviceIds:
    return {Key.of(each).name: device_id for each in secrets if (device_id := node_secret.text(each, "device_id"))}
