"""Teleport's operator."""

from webhook.controller.adapter import Adapter
from webhook.packs.pack import Pack
from webhook.packs.teleport.resources import PROVISION_TOKEN
from webhook.packs.teleport.rules import rule_set

# A token gets no condition, because the operator replaces that list whole.
PACK = Pack(
    chart_switch="teleport", rules=rule_set, adapters=(Adapter(name="provision-token", resource=PROVISION_TOKEN),)
)
