"""Removes the devices that a Connector's proxies have left behind.

A pod writes its device's id into its Secret. A copy is kept on the headless Service, the last child to go, so that the
device can still be removed after someone has deleted the Secret.
"""

from collections.abc import Sequence

import msgspec

from webhook.controller.children import Children
from webhook.engine.model import DOMAIN, Key, Object, metadata_map
from webhook.engine.resources import SECRET
from webhook.kube import events
from webhook.kube.client import Client
from webhook.packs.tailscale.connector import layout, node_secret
from webhook.packs.tailscale.connector.tailnet import Tailnet
from webhook.packs.tailscale.resources import SERVICE
from webhook.syntax.text import quote

_ANNOTATION = f"{DOMAIN}/devices"
_BY_HAND = "remove it in the control server's admin console"

# For the name of each Secret, the id of the device that it last held.
Record = dict[str, str]


class Devices:
    def __init__(self, client: Client, tailnet: Tailnet, connector: Object, children: Children) -> None:
        self._client = client
        self._tailnet = tailnet
        self._connector = connector
        self._children = children

    async def ensure_service(self) -> Record | None:
        """Gives what the Service has on record. That is None until a device has been recorded there."""
        stored = await self._children.find(SERVICE, layout.base_name(self._connector))
        record = _record_of(stored)
        await self._children.apply(SERVICE, self._service(record), stored)
        return record

    async def keep_track(self, record: Record | None, *, remove_surplus: bool) -> None:
        """Records new devices and removes those that they replace, and if asked those of replicas that are gone."""
        secrets, wanted = await self._children.owned(SECRET), layout.secret_names(self._connector)
        held, known = _held(secrets), record or {}
        if record is None:
            await self._report_unrecorded(secrets)
        for name, device_id in known.items():
            if name in held and device_id not in held.values():
                await self._tailnet.delete_device(device_id)
            elif name in wanted and name not in held:
                # It is not removed yet, because a pod that is still running serves its routes as that device.
                remedy = "it will be removed once the pod has restarted and joined anew"
                await self._warn(
                    f"Secret {name} has lost the state of device {quote(device_id)}: "
                    + (remedy if self._tailnet.mints_keys else f"restart the pod, and {_BY_HAND}")
                )
        updated = known | held
        if remove_surplus:
            await self._remove(secrets, updated, keep=wanted)
            updated = {name: device_id for name, device_id in updated.items() if name in wanted}
        if updated != known:
            await self._children.ensure(SERVICE, layout.base_name(self._connector), self._service(updated))

    async def remove_all(self) -> None:
        service = await self._children.get(SERVICE, layout.base_name(self._connector))
        await self._remove(await self._children.owned(SECRET), _record_of(service) or {}, keep=[])
        if service:
            await self._children.delete(SERVICE, service)

    async def _remove(self, secrets: Sequence[Object], record: Record, *, keep: Sequence[str]) -> None:
        """The devices go first, while their ids are still written down."""
        devices = [*record.items(), *_held(secrets).items()]
        in_use = {device_id for name, device_id in devices if name in keep}
        for device_id in sorted({device_id for _, device_id in devices} - in_use):
            await self._tailnet.delete_device(device_id)
        for secret in secrets:
            if Key.of(secret).name not in keep:
                await self._children.delete(SECRET, secret)

    async def _report_unrecorded(self, secrets: Sequence[Object]) -> None:
        """For a Secret that went together with the Service. The status still has the device's name, but not its id."""
        before = [each.get("hostname", "") for each in self._connector.get("status", {}).get("devices", [])]
        now = [device["hostname"] for secret in secrets if (device := node_secret.device(secret))]
        if len(now) < len(before):
            for hostname in sorted({*before} - {*now}):
                await self._warn(f"the id of device {quote(hostname)} was lost with its Secret: {_BY_HAND}")

    async def _warn(self, message: str) -> None:
        await events.warn(self._client, self._connector, "DeviceStateLost", message, recurred=False)

    def _service(self, record: Record | None) -> Object:
        service = layout.service(self._connector)
        if record is not None:
            service["metadata"]["annotations"] = {_ANNOTATION: msgspec.json.encode(record, order="sorted").decode()}
        return service


def _held(secrets: Sequence[Object]) -> Record:
    return {Key.of(each).name: device_id for each in secrets if (device_id := node_secret.text(each, "device_id"))}


def _record_of(service: Object | None) -> Record | None:
    try:
        return msgspec.json.decode(metadata_map(service or {}, "annotations").get(_ANNOTATION, ""), type=Record)
    except msgspec.DecodeError:
        return None
