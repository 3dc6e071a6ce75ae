"""One folder for each operator, with all that is particular to it. This list is the only place that names them."""

from importlib import import_module

from webhook.packs.pack import Pack

_FOLDERS = (
    "config_connector",
    "tailscale",
    "external_secrets",
    "teleport",
)

PACKS: tuple[Pack, ...] = tuple(import_module(f"{__name__}.{folder}").PACK for folder in _FOLDERS)
