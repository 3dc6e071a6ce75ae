"""The ids of a Connector's devices and keys, as annotations of its headless Service.

Each id is also in a proxy's Secret. The Service is the last child to go, so with this copy a device can still be
removed, and a key revoked, after that Secret has been changed or deleted.
"""

from collections.abc import Iterable

import msgspec

from webhook.controller.children import Children
from webhook.engine.model import DOMAIN, Object, metadata_map
from webhook.packs.tailscale.connector import layout, node_secret
from webhook.packs.tailscale.resources import SERVICE

_DEVICES = f"{DOMAIN}/devices"
_KEYS = f"{DOMAIN}/keys"

# For the name of each Secret, the id of the device that it last held.
DeviceIds = dict[str, str]


class Records:
    def __init__(self, connector: Object, children: Children, service: Object | None) -> None:
        self._connector = connector
        self._children = children
        self._saved: dict[str, str] | None = None
        annotations = metadata_map(service or {}, "annotations")
        # The keys that we minted and have not revoked.
        self.keys = set(annotations.get(_KEYS, "").split())
        # None until a device has been recorded.
        self.devices: DeviceIds | None
        try:
            self.devices = msgspec.json.decode(annotations.get(_DEVICES, ""), type=DeviceIds)
        except msgspec.DecodeError:
            self.devices = None

    def note_keys(self, secrets: Iterable[Object]) -> None:
        self.keys |= key_ids(secrets)

    async def save(self) -> None:
        """The first call also creates or repairs the Service."""
        annotations = {_KEYS: " ".join(sorted(self.keys))} if self.keys else {}
        if self.devices is not None:
            annotations[_DEVICES] = msgspec.json.encode(self.devices, order="sorted").decode()
        if annotations != self._saved:
            service = layout.service(self._connector)
            service["metadata"]["annotations"] = annotations
            await self._children.ensure(SERVICE, layout.base_name(self._connector), service)
            self._saved = annotations


def key_ids(secrets: Iterable[Object]) -> set[str]:
    return {key.id for key in map(node_secret.auth_key, secrets) if key and key.id}
