"""Tailscale's operator, which accepts a broken object and fails only when it reconciles it."""

from webhook.packs.pack import Pack
from webhook.packs.tailscale.access import GRANTS
from webhook.packs.tailscale.adapters import CONNECTORS, PROXY_CLASSES
from webhook.packs.tailscale.rules import rule_set
from webhook.packs.tailscale.settings import ProvisionerSettings, TailscaleSettings

PACK = Pack(
    chart_switch="tailscale",
    rules=rule_set,
    rule_settings=(TailscaleSettings,),
    serve_settings=(ProvisionerSettings,),
    adapters=(PROXY_CLASSES, CONNECTORS),
    access=GRANTS,
)
