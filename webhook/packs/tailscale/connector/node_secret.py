"""The Secret of one replica: our configuration for tailscaled, beside the state that the pod keeps there."""

import base64
import ipaddress
from collections.abc import Sequence

import msgspec

from webhook.controller.adapter import ProvisioningFailed
from webhook.engine.model import DOMAIN, Object, metadata_map
from webhook.packs.tailscale.connector import layout

# A pod reads the newest file whose capability version it understands.
_FILE = "cap-107.hujson"
_FILE_BEFORE_APP_CONNECTORS = "cap-95.hujson"
# A key gives its device the tags that it was minted for, and does not show them.
_KEY_TAGS = f"{DOMAIN}/key-tags"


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


def secret(
    connector: Object, name: str, settings: Object, stored: Object | None, minted_for: Sequence[str] = ()
) -> Object:
    older = {key: value for key, value in settings.items() if key != "AppConnector"}
    files = {_FILE: settings, _FILE_BEFORE_APP_CONNECTORS: older}
    data = {file: base64.b64encode(msgspec.json.encode(content)).decode() for file, content in files.items()}
    annotations = {_KEY_TAGS: _listed(minted_for)} if minted_for else {}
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


def unused_auth_key(stored: Object | None, tags: Sequence[str]) -> str:
    """Empty if it was minted for other tags. A key from before tags were recorded is taken to fit."""
    if metadata_map(stored or {}, "annotations").get(_KEY_TAGS) not in (None, _listed(tags)):
        return ""
    for file in (_FILE, _FILE_BEFORE_APP_CONNECTORS):
        try:
            if key := msgspec.json.decode(text(stored, file), type=dict[str, object]).get("AuthKey"):
                return str(key)
        except msgspec.DecodeError:
            continue
    return ""


def device(stored: Object | None) -> Object | None:
    """What the pod has written about itself, in the form of `status.devices`."""
    if not text(stored, "device_id"):
        return None
    try:
        addresses = msgspec.json.decode(text(stored, "device_ips"), type=list[str])
    except msgspec.DecodeError:
        addresses = []
    return {"hostname": text(stored, "device_fqdn").removesuffix("."), "tailnetIPs": addresses}


def _listed(tags: Sequence[str]) -> str:
    return ",".join(sorted(set(tags)))


def _hostname(connector: Object, ordinal: int) -> str:
    spec = connector["spec"]
    if spec.get("hostnamePrefix"):
        return f"{spec['hostnamePrefix']}-{ordinal}"
    return spec.get("hostname") or f"{connector['metadata']['name']}-connector"
