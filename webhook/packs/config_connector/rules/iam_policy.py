"""An IAMPolicy replaces all bindings and audit configs of its resource, and deleting it leaves an empty policy.

On a project, a folder or an organization that can lock everyone out, Config Connector included. On any resource it
fights every other IAMPolicy, IAMPartialPolicy, IAMPolicyMember and IAMAuditConfig. Both get a warning. Partial policies
and members may share a resource.

References are the same when they have one kind, and one namespace and name or one `external`.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.config_connector.catalog import Catalog
from webhook.packs.config_connector.rules.claims import Claims, iam_target, others

_HIERARCHY = ("Project", "Folder", "Organization")
_FINER = "use an IAMPartialPolicy or IAMPolicyMembers in place of the IAMPolicy"


def rule(catalog: Catalog, claims: Claims) -> Rule:
    kinds = [kind for kind in catalog.kinds if kind.engine == "iam"]
    sources = {kind.kind: claims.sources[kind.group, kind.kind] for kind in kinds}

    def check(change: Change, world: World) -> Iterator[Finding]:
        reference, whole = Field(change.new)["spec"]["resourceRef"], change.kind == "IAMPolicy"
        if whole and (kind := reference["kind"].text()) in _HIERARCHY:
            message = f"an IAMPolicy replaces every binding of the {kind.lower()}, which can lock everyone out"
            yield reference["kind"].finding(message, _FINER)
        if not (target := iam_target(change)):
            return
        for name, source in sources.items():
            found = world.first(source, target, 2) if whole or name == "IAMPolicy" else []
            for rival in (others(found, change) if name == change.kind else found)[:1]:
                loss = "this IAMPolicy removes what that one sets" if whole else "removes what this object sets"
                message = f"{name} {rival} is for the same resource, and {loss}"
                yield Finding(reference.path, [name, str(rival)], message, _FINER)

    return Rule(
        id="kcc.iam-policy",
        summary="Points out an IAMPolicy on a project, folder or organization, or beside other IAM objects.",
        description=__doc__,
        resources=[kind.resource for kind in kinds],
        mode=Mode.WARN,
        needs=tuple(sources.values()),
        check=check,
    )
