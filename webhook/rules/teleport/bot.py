"""Teleport refuses a token that is only half a bot's, and only the object's status says so.

The role `Bot` in `spec.roles` needs `spec.bot_name`, and `spec.bot_name` needs the role `Bot`.
"""

from collections.abc import Iterator

from webhook.core.model import Finding
from webhook.core.rule import Rule
from webhook.rules.teleport.resources import PROVISION_TOKEN
from webhook.rules.teleport.tokens import Token, token_check
from webhook.rules.teleport.vocabulary import normal_role


def _check(token: Token) -> Iterator[Finding]:
    bot_name = token.spec["bot_name"]
    has_bot_role = any(normal_role(role.text()) == "Bot" for role in token.spec["roles"].items())
    if has_bot_role and not bot_name.text():
        yield Finding(bot_name.path, None, "the role Bot needs a bot to join as", "set bot_name, or remove the role")
    elif bot_name.text() and not has_bot_role:
        message = f"bot {token.quote(bot_name.value)} cannot join without the role Bot"
        yield bot_name.finding(message, "add Bot to roles, or remove bot_name")


RULE = Rule(
    id="teleport.bot",
    summary="Refuses the role Bot without a bot_name, and the reverse.",
    description=__doc__,
    resources=(PROVISION_TOKEN,),
    check=token_check(_check),
)
