"""The Secret of one replica: our configuration for tailscaled, beside the state that the pod keeps there."""

import base64
import ipaddress
import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from webhook.controller.adapter import ProvisioningFailed
from webhook.engine.model import DOMAIN, Object, metadata_map
from webhook.packs.tailscale.connector import layout

# A pod reads the newest file whose capability version it understands.
_FILE = "cap-107.hujson"
_FILE_BEFORE_APP_CONNECTORS = "cap-95.hujson"
# A key gives its device the tags that it was minted for. They cannot be read from the key, so they are recorded here.
_KEY_TAGS = f"{DOMAIN}/key-tags"
_KEY_ID = f"{DOMAIN}/key-id"
_ID_IN_KEY = re.compile(r"tskey-auth-([A-Za-z0-9]+)-")
# A pod that cannot log in writes the key that it has tried here, which is empty if it had none.
_REQUEST = "reissue_authkey"
# The device that a pod had when it asked for a new key.
_REPLACED_DEVICE = f"{DOMAIN}/replaced-device"


class AuthKey(NamedTuple):
    secret: str
    # Empty unless the key is known to be one that we minted. No other key is ever revoked.
    id: str = ""
    # As `listed` gives them. Empty for a shared key, and None for a key from before tags were recorded.
    tags: str | None = ""


def config(connector: Object, class_spec: Object, ordinal: int, *, server: str, auth_key: str) -> Object:
    spec = connector["spec"]
    settings = {
        "Version": "alpha0",
        "Locked": False,
        "ServerURL": server,
        "AuthKey": auth_key or None,
        "Hostname": _hostname(connector, ordinal),
        "acceptDNS": False,
        "acceptRoutes": bool(class_spec.get("tailscale", {}).get("acceptRoutes")),
        "AdvertiseRoutes": advertised_routes(connector) or None,
        "AppConnector": {"Advertise": "appConnector" in spec},
        "NoStatefulFiltering": True,
    }
    return {key: value for key, value in settings.items() if value is not None}


def secret(connector: Object, name: str, settings: Object, stored: Object | None, key: AuthKey | None = None) -> Object:
    older = {key: value for key, value in settings.items() if key != "AppConnector"}
    files = {_FILE: settings, _FILE_BEFORE_APP_CONNECTORS: older}
    data = {file: base64.b64encode(msgspec.json.encode(content)).decode() for file, content in files.items()}
    annotations = {_KEY_TAGS: key.tags or "", _KEY_ID: key.id} if key else {}
    if key and (device_id := replaced_device(stored)):
        annotations[_REPLACED_DEVICE] = device_id
    return {
        "metadata": {"name": name, "labels": layout.parent_labels(connector), "annotations": annotations},
        "data": (stored or {}).get("data", {}) | data,
    }


def routes(connector: Object) -> list[str]:
    spec = connector["spec"]
    return [*spec.get("subnetRouter", {}).get("advertiseRoutes", []), *spec.get("appConnector", {}).get("routes", [])]


def advertised_routes(connector: Object) -> list[str]:
    exits = ["0.0.0.0/0", "::/0"] if connector["spec"].get("exitNode") else []
    try:
        networks = {ipaddress.ip_network(route) for route in (*routes(connector), *exits)}
    except ValueError as error:
        raise ProvisioningFailed(f"a route cannot be advertised: {error}") from error
    return [str(each) for each in sorted(networks, key=lambda each: (each.prefixlen, each.version, int(each[0])))]


def text(stored: Object | None, key: str) -> str:
    return base64.b64decode((stored or {}).get("data", {}).get(key, "")).decode(errors="replace").strip()


def auth_key(stored: Object | None) -> AuthKey | None:
    annotations = metadata_map(stored or {}, "annotations")
    for file in (_FILE, _FILE_BEFORE_APP_CONNECTORS):
        try:
            key = msgspec.json.decode(text(stored, file), type=dict[str, object]).get("AuthKey")
        except msgspec.DecodeError:
            continue
        if key:
            tags = annotations.get(_KEY_TAGS)
            # An earlier release recorded only the tags of a key that it minted.
            return AuthKey(str(key), annotations.get(_KEY_ID, id_in(str(key)) if tags else ""), tags)
    return None


def id_in(key: str) -> str:
    return found[1] if (found := _ID_IN_KEY.match(key)) else ""


def refused_key(stored: Object | None) -> str | None:
    """The key with which the pod could not log in, or None unless it is asking for another."""
    return text(stored, _REQUEST) if _REQUEST in (stored or {}).get("data", {}) else None


def replaced_device(stored: Object | None) -> str:
    asking = text(stored, "device_id") if refused_key(stored) is not None else ""
    return asking or metadata_map(stored or {}, "annotations").get(_REPLACED_DEVICE, "")


def needs_key(stored: Object | None) -> bool:
    """Whether the pod is asking for a key, has no device yet, or still names the device that it gave up.

    The last covers a pod that restarts, which takes back its request before it has used the new key.
    """
    return refused_key(stored) is not None or text(stored, "device_id") in ("", replaced_device(stored))


def device(stored: Object | None) -> Object | None:
    """What the pod has written about itself, in the form of `status.devices`."""
    if not text(stored, "device_id"):
        return None
    try:
        addresses = msgspec.json.decode(text(stored, "device_ips"), type=list[str])
    except msgspec.DecodeError:
        addresses = []
    return {"hostname": text(stored, "device_fqdn").removesuffix("."), "tailnetIPs": addresses}


def listed(tags: Sequence[str]) -> str:
    return ",".join(sorted(set(tags)))


def _hostname(connector: Object, ordinal: int) -> str:
    spec = connector["spec"]
    if spec.get("hostnamePrefix"):
        return f"{spec['hostnamePrefix']}-{ordinal}"
    return spec.get("hostname") or f"{connector['metadata']['name']}-connector"
