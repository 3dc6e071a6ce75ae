"""The External Secrets Operator."""

from webhook.packs.external_secrets.adapters import REPORTED, SYNC
from webhook.packs.external_secrets.rules import rule_set
from webhook.packs.external_secrets.settings import ExternalSecretsSettings
from webhook.packs.pack import Pack

PACK = Pack(
    covers="External Secrets resources",
    chart_switch="externalSecrets",
    rules=rule_set,
    rule_settings=(ExternalSecretsSettings,),
    adapters=REPORTED,
    sync=SYNC,
)
