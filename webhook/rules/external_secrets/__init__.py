"""Rules for the External Secrets Operator. They read no secret, and none of a store's provider settings."""

from webhook.core.rule import Hook, Pack
from webhook.rules.external_secrets import data, durations, policies, target_owner, template
from webhook.rules.external_secrets.flood_gate import flood_gate_rule
from webhook.rules.external_secrets.resources import (
    CLUSTER_EXTERNAL_SECRET,
    CLUSTER_PUSH_SECRET,
    EXTERNAL_SECRET,
    PUSH_SECRET,
)

_HOOK = Hook(
    name="external-secrets", resources=(EXTERNAL_SECRET, CLUSTER_EXTERNAL_SECRET, PUSH_SECRET, CLUSTER_PUSH_SECRET)
)


def pack(*, flood_gate: bool) -> Pack:
    rules = (data.RULE, policies.RULE, template.RULE, durations.RULE, flood_gate_rule(flood_gate), target_owner.RULE)
    return Pack(name="eso", title="External Secrets", hooks=(_HOOK,), rules=rules)
