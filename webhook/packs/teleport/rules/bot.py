"""Teleport refuses a token that is only half a bot's, and only the object's status says so.

The role `Bot` in `spec.roles` needs `spec.bot_name`, and `spec.bot_name` needs the role `Bot`.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.teleport.resources import PROVISION_TOKEN
from webhook.packs.teleport.vocabulary import normal_role
from webhook.syntax.text import quote


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = Field(change.new)["spec"]
    bot_name = spec["bot_name"]
    has_bot_role = any(normal_role(role.text()) == "Bot" for role in spec["roles"].items())
    if has_bot_role and not bot_name.text():
        yield Finding(bot_name.path, None, "the role Bot needs a bot to join as", "set bot_name, or remove the role")
    elif bot_name.text() and not has_bot_role:
        message = f"bot {quote(bot_name.value)} cannot join without the role Bot"
        yield bot_name.finding(message, "add Bot to roles, or remove bot_name")


RULE = Rule(
    id="teleport.bot",
    summary="Refuses the role Bot without a bot_name, and the reverse.",
    description=__doc__,
    resources=(PROVISION_TOKEN,),
    check=_check,
)
