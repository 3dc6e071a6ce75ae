"""A Connector's tags are used once, to mint each device's auth key. Editing them later changes no running device.

An update that adds to or removes from `spec.tags` gets a warning. Reordering them does not.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.tailscale.resources import CONNECTOR
from webhook.syntax.text import quote


def _check(change: Change, _: World) -> Iterator[Finding]:
    if change.old is None:
        return
    tags = Field(change.new)["spec"]["tags"]
    after, before = _listed(tags), _listed(Field(change.old)["spec"]["tags"])
    if after != before:
        message = f"devices that already joined keep {_shown(before)} and do not get {_shown(after)}"
        yield tags.finding(message, "retag them in the admin console, or recreate the Connector")


def _listed(tags: Field) -> list[str]:
    return sorted({tag.text() for tag in tags.items()})


def _shown(tags: list[str]) -> str:
    return quote(",".join(tags)) if tags else "the default tags"


RULE = Rule(
    id="tailscale.connector-tags",
    summary="Warns that editing a Connector's tags does not retag its devices.",
    description=__doc__,
    resources=(CONNECTOR,),
    mode=Mode.WARN,
    check=_check,
)
