"""Teleport's operator."""

from webhook.engine.resources import NAMESPACE
from webhook.packs.access import Grant, Permission, for_provisioning
from webhook.packs.pack import Pack, Sync
from webhook.packs.teleport.adapters import REPORTED_TOKENS, SYNCED_TOKENS
from webhook.packs.teleport.marks import CLUSTER_ID_NAMESPACE
from webhook.packs.teleport.rules import rule_set
from webhook.packs.teleport.settings import TokenSyncSettings

PACK = Pack(
    covers="Teleport join tokens",
    chart_switch="teleport",
    rules=rule_set,
    adapters=(REPORTED_TOKENS,),
    sync=Sync(
        name="tokens",
        summary="Keep one namespace's TeleportProvisionTokens in Teleport, through your tctl.",
        settings=(TokenSyncSettings,),
        adapters=(SYNCED_TOKENS,),
        # Names are global in Teleport, so two namespaces could fight over one token.
        needs_namespace=True,
        access=(*for_provisioning(SYNCED_TOKENS), Grant([Permission(NAMESPACE, ["get"], [CLUSTER_ID_NAMESPACE])])),
    ),
)
