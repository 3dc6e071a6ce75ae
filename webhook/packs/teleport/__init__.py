"""Teleport's operator."""

from webhook.packs.access import for_provisioning
from webhook.packs.pack import Pack, Sync
from webhook.packs.teleport.adapters import REPORTED_TOKENS, SYNCED_TOKENS
from webhook.packs.teleport.rules import rule_set
from webhook.packs.teleport.settings import TokenSyncSettings

PACK = Pack(
    chart_switch="teleport",
    rules=rule_set,
    adapters=(REPORTED_TOKENS,),
    sync=Sync(
        name="tokens",
        summary="Keep one namespace's TeleportProvisionTokens in Teleport, through your tctl.",
        settings=(TokenSyncSettings,),
        adapters=(SYNCED_TOKENS,),
        # Names are global in Teleport, so two namespaces could fight over one token.
        required=("namespace", "identity", "auth_server"),
        access=for_provisioning(SYNCED_TOKENS),
    ),
)
