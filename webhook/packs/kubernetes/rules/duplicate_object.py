"""When two different documents define one object, the order of applying decides which the cluster keeps.

This is reported for an object that a rule judges, and for a Namespace once an object needs it. Each document is still
checked. Turn it off for a catalog of packages that are never applied together.
"""

from collections.abc import Iterator

from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule, Stage
from webhook.engine.world import World


class DefinedTwice(Exception):
    """Which of the definitions counts cannot be told."""


def _check(change: Change, _: World) -> Iterator[Finding]:
    if places := change.other_definitions:
        more = f" (and {len(places) - 1} more)" if len(places) > 1 else ""
        message = f"{places[0]}{more} defines the same object differently"
        yield Finding((), None, message, "keep one, or check each environment by itself", error=DefinedTwice())


RULE = Rule(
    id="duplicate-object",
    summary="Says so when two different documents define one object.",
    description=__doc__,
    stage=Stage.DEFINITIONS,
    check=_check,
)
