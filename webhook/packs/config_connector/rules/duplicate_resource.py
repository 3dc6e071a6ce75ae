"""A second object for one cloud resource adopts it. The two overwrite each other, and deleting either deletes it.

Objects are compared after defaulting, by kind, parent, location and `resourceID` or else name. A bucket's and a
project's id are global. A DNSRecordSet is its zone, name and type, and an IAMPolicyMember its resource, role, member
and condition. Where Google makes the id, only equal `resourceID`s count. A reference by `name` is not matched with one
by `external`, nor a project's number with its id.

Among files nearly every kind is compared. In a cluster only these are watched, and only their identity is kept:
"""

from collections.abc import Iterable

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.config_connector.catalog import Catalog, Kind
from webhook.packs.config_connector.rules.claims import WATCHED, Claims


def rule(catalog: Catalog, claims: Claims) -> Rule:
    kinds = [kind for kind in catalog.kinds if kind.identity]

    def check(change: Change, world: World) -> Iterable[Finding]:
        kind = catalog[change]
        if not (rivals := claims.rivals(change, kind, world)):
            return ()
        message = f"{kind.kind} {rivals[0]} stands for the same cloud resource, and deleting either object deletes it"
        remedy = 'keep one, and give the other deletion-policy "abandon" before deleting it'
        return [Finding(_place(change, kind), str(rivals[0]), message, remedy)]

    return Rule(
        id="kcc.duplicate-resource",
        summary="Points out a second object for one cloud resource.",
        description=f"{__doc__}{', '.join(kind.kind for kind in kinds if kind.kind in WATCHED)}.\n",
        resources=[kind.resource for kind in kinds],
        mode=Mode.WARN,
        reads=("spec", "metadata.annotations"),
        needs=(claims.projects, *(claims.sources[kind.group, kind.kind] for kind in kinds)),
        check=check,
    )


def _place(change: Change, kind: Kind) -> tuple[str, ...]:
    if "resourceID" not in kind.identity:
        return ("spec",)
    return ("spec", "resourceID") if Field(change.new)["spec"]["resourceID"].value else ("metadata", "name")
