"""Teleport refuses a token with no role or a repeated one, and only the object's status says so.

`spec.roles` lists at least one role, and each only once. Letter case and surrounding spaces do not count, and
`trusted_cluster`, `remote_proxy` and `windows_desktop` are the same roles with or without the underscore.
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
    roles = spec["roles"]
    if not roles.items():
        yield Finding(roles.path, None, "the token grants no role", "list at least one, such as Node, Kube or App")
    first_use: dict[str, int] = {}
    for index, item in enumerate(roles.items()):
        role = normal_role(item.text())
        if not role:
            yield Finding(item.path, role, "the role is empty", "name one, or remove the item")
        elif (first := first_use.setdefault(role, index)) != index:
            yield Finding(item.path, role, f"{quote(item.value)} repeats roles[{first}]", "remove one of them")


RULE = Rule(
    id="teleport.roles",
    summary="Refuses a token with no role, or with the same role twice.",
    description=__doc__,
    resources=(PROVISION_TOKEN,),
    check=_check,
)
