"""The operator will not write a Secret that another ExternalSecret owns, and does not try again.

The target is `spec.target.name`, or else the ExternalSecret's own name. It is owned by an ExternalSecret in the same
namespace with that target and `creationPolicy: Owner`, the default. Every policy but `None` is refused by an owner.

Of several that claim one target, the owner is the one whose status shows that it wrote it, or else the oldest. Only
the others are reported.
"""

from collections.abc import Iterator

import msgspec

from webhook.engine.fields import Field, condition
from webhook.engine.model import Change, Finding, Object
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import Source, World
from webhook.packs.external_secrets.resources import EXTERNAL_SECRET
from webhook.packs.external_secrets.specs import creation_policy, target_kind
from webhook.syntax.text import printable, quote, shorten

# No real kind is longer. The CRD sets no limit, and every claim is held in memory.
_MAX_KIND = 320


class TargetClaim(msgspec.Struct, frozen=True, gc=False):
    """An ExternalSecret's hold on its target."""

    namespace: str
    name: str
    target_kind: str
    target_name: str
    policy: str
    created: str
    # Unlike Ready, the binding outlasts an outage of the provider.
    bound: bool
    ready: bool

    @property
    def precedence(self) -> tuple[bool, bool, str, str]:
        """Of several claims to one target, the one that sorts first owns it."""
        return not self.bound, not self.ready, self.created, self.name


def _keep(obj: Object) -> TargetClaim:
    metadata, spec = Field(obj)["metadata"], Field(obj)["spec"]
    target_name = spec["target"]["name"].text() or metadata["name"].text()
    return TargetClaim(
        namespace=metadata["namespace"].text(),
        name=metadata["name"].text(),
        target_kind=shorten(target_kind(spec), _MAX_KIND),
        target_name=target_name,
        policy=creation_policy(spec),
        created=metadata["creationTimestamp"].text(),
        bound=Field(obj)["status"]["binding"]["name"].text() == target_name,
        ready=condition(obj, "Ready")["status"].text() == "True",
    )


def _term(namespace: str, claim: TargetClaim) -> str:
    return f"{namespace}/{claim.target_kind}/{claim.target_name}"


def _owned(claim: TargetClaim) -> list[str]:
    return [_term(claim.namespace, claim)] if claim.policy == "Owner" else []


CLAIMS = Source(resource=EXTERNAL_SECRET, keep=_keep, index=_owned, rank=lambda claim: claim.precedence)


def _check(change: Change, world: World) -> Iterator[Finding]:
    claim = _keep(change.new)
    if claim.policy == "None" or not claim.target_name:
        return
    # One of the first two may be this very object.
    foremost = world.first(CLAIMS, _term(change.namespace, claim), 2)
    owner = next((other for other in foremost if other.name != claim.name), None)
    if owner is None:
        return
    standing = _standing(change, claim, world)
    if standing is None or owner.precedence < standing.precedence:
        target = f"{printable(shorten(claim.target_kind, 63))} {quote(claim.target_name)}"
        message = f"{target} is owned by ExternalSecret {quote(owner.name)}, so this one cannot write it"
        remedy = "choose another target, or move these keys to that ExternalSecret"
        yield Finding(("spec", "target", "name"), (target, claim.target_name, owner.name), message, remedy)


def _standing(change: Change, claim: TargetClaim, world: World) -> TargetClaim | None:
    """The claim to this target that the object had before the write. With None, every other claim takes precedence."""
    if change.stored:
        stored = claim
    elif change.old is not None:
        stored = _keep(change.old)
    elif (found := world.get(CLAIMS, claim.name, change.namespace)) and found.created:
        # The files include an export of this object. A claim with no creation time would instead be the very file that
        # is being checked.
        stored = found
    else:
        return None
    same_target = _term("", stored) == _term("", claim)
    return stored if same_target and stored.policy == claim.policy == "Owner" else None


RULE = Rule(
    id="eso.target-owner",
    summary="Warns when another ExternalSecret owns the target.",
    description=__doc__,
    resources=(EXTERNAL_SECRET,),
    mode=Mode.WARN,
    needs=(CLAIMS,),
    check=_check,
)
