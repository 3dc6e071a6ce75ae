"""Rules for the External Secrets Operator. They read no secret, and none of a store's provider settings."""

from webhook.core.rule import Hook, Pack
from webhook.rules.external_secrets import data, durations, flood_gate, policies, target_owner, template
from webhook.rules.external_secrets.resources import (
    CLUSTER_EXTERNAL_SECRET,
    CLUSTER_PUSH_SECRET,
    EXTERNAL_SECRET,
    PUSH_SECRET,
)

_HOOK = Hook(
    name="external-secrets", resources=(EXTERNAL_SECRET, CLUSTER_EXTERNAL_SECRET, PUSH_SECRET, CLUSTER_PUSH_SECRET)
)


def pack() -> Pack:
    rules = (data.RULE, policies.RULE, template.RULE, durations.RULE, flood_gate.RULE, target_owner.RULE)
    return Pack(name="eso", title="External Secrets", hooks=(_HOOK,), rules=rules)
