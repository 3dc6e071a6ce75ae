"""Rules for the External Secrets Operator. They read no secret, and none of a store's provider settings."""

from webhook.engine.rule import Hook, RuleSet
from webhook.engine.settings import Settings
from webhook.packs.external_secrets.resources import (
    CLUSTER_EXTERNAL_SECRET,
    CLUSTER_PUSH_SECRET,
    EXTERNAL_SECRET,
    PUSH_SECRET,
)
from webhook.packs.external_secrets.rules import data, durations, flood_gate, policies, target_owner, template
from webhook.packs.external_secrets.settings import ExternalSecretsSettings

_HOOK = Hook(
    name="external-secrets", resources=(EXTERNAL_SECRET, CLUSTER_EXTERNAL_SECRET, PUSH_SECRET, CLUSTER_PUSH_SECRET)
)


def rule_set(settings: Settings) -> RuleSet:
    rules = (data.RULE, policies.RULE, template.RULE, durations.RULE, flood_gate.RULE, target_owner.RULE)
    switched_off = () if settings[ExternalSecretsSettings].enable_flood_gate else (flood_gate.RULE.id,)
    return RuleSet(name="eso", title="External Secrets", hooks=(_HOOK,), rules=rules, switched_off=switched_off)
