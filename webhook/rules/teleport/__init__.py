"""Rules for TeleportProvisionToken, whose CRD checks types and nothing else."""

from webhook.core.rule import Hook, Pack
from webhook.rules.teleport import allow_rules, bot, join_settings, roles, unknown_names
from webhook.rules.teleport.resources import PROVISION_TOKEN
from webhook.rules.teleport.tokens import has_secret_name

_HOOK = Hook(name="teleport", resources=(PROVISION_TOKEN,), has_secret_name=has_secret_name)


def pack() -> Pack:
    rules = (roles.RULE, bot.RULE, allow_rules.RULE, join_settings.RULE, unknown_names.RULE)
    return Pack(name="teleport", title="Teleport", hooks=(_HOOK,), rules=rules)
