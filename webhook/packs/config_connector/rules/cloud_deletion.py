"""Pruning an object that a change removes deletes its cloud resource, unless it has `deletion-policy: abandon`.

With `--old`, each Config Connector object that will be pruned, or whose Namespace will, gets a warning. It says so if
the data goes too, as with `force-destroy`, and if the object was only renamed, so that pruning the old one would delete
what the new one manages. Two objects manage one cloud resource exactly when `kcc.duplicate-resource` would say so.

In a cluster it [warns of a delete](deletes.md) that destroys data or what another object still manages.

It is quiet about an object with the label `gatehouse.internal/protect: "false"`, and about a grant that is revoked. An
IAMPolicy on a project, a folder or an organization is more than a grant: deleting it takes everyone's access away.
"""

from collections.abc import Iterator
from contextlib import suppress

from webhook.engine.fields import Malformed
from webhook.engine.model import Change, Cover, Finding, Op, value_at
from webhook.engine.protection import PROTECT, is_meant_to_go
from webhook.engine.rule import Mode, Rule, Stage
from webhook.engine.world import World
from webhook.packs.config_connector.catalog import Catalog, manages_cloud_resources
from webhook.packs.config_connector.data_kinds import DATA_KINDS, forcing
from webhook.packs.config_connector.rules import keys
from webhook.packs.config_connector.rules.claims import Claim, Claims
from webhook.packs.config_connector.rules.grants import HIERARCHY

_ABANDON_FIRST = f"first merge the annotation {keys.DELETION_POLICY}: abandon, and remove the object in a later change"
_DO_NOT_FORCE = "to keep that, undo the update, or first merge a change that stops forcing it"
_DO_NOT_CASCADE = (
    "to keep that, first merge a change that makes the old deployer leave its objects, such as prune: false"
)
# Deleting one of these only takes access away, which must always be possible. `abandon` would leave it in place.
GRANTS = (
    "BigQueryDatasetAccess",
    "CloudIdentityMembership",
    "GKEHubScopeRBACRoleBinding",
    "IAMPartialPolicy",
    "IAMPolicy",
    "IAMPolicyMember",
    "IAMServiceAccountKey",
    "StorageBucketAccessControl",
    "StorageDefaultObjectAccessControl",
)


def is_abandoned(change: Change) -> bool:
    return change.annotations.get(keys.DELETION_POLICY) == "abandon"


def is_a_grant(change: Change) -> bool:
    return change.kind in GRANTS and not _clears_a_hierarchy(change)


def _clears_a_hierarchy(change: Change) -> bool:
    return change.kind == "IAMPolicy" and value_at(change.new, ("spec", "resourceRef", "kind")) in HIERARCHY


def rule(catalog: Catalog, claims: Claims) -> Rule:
    def heir(change: Change, world: World) -> str:
        """An object that stays and manages the same cloud resource, if there is one."""
        if (kind := catalog.get(change.group, change.kind)) and kind.identity:
            is_no_heir = _is_of_another_cluster if change.files else _goes_too
            with suppress(Malformed):
                for claim in claims.claimants(change, kind, world):
                    if not is_no_heir(claim, change):
                        return f"{kind.kind} {'/'.join(filter(None, [claim.namespace, claim.name]))}"
        return ""

    def check(change: Change, world: World) -> Iterator[Finding]:
        if is_abandoned(change) or is_meant_to_go(change.new):
            return
        staying = "" if change.is_replaced else heir(change, world)
        # A grant that was only renamed is lost until the new object is reconciled again, which deserves a word.
        if change.cover is Cover.FREE and not (is_a_grant(change) and staying and change.files):
            return
        yield from _among_files(change, staying) if change.files else _in_a_cluster(change, staying)

    return Rule(
        id="cloud-deletion",
        summary="Warns when deleting or pruning an object deletes its cloud resource.",
        description=__doc__,
        takes=manages_cloud_resources,
        ops=frozenset({Op.DELETE}),
        stage=Stage.FILES,
        in_cluster=True,
        mode=Mode.WARN,
        needs=(claims.projects, *claims.sources.values()),
        check=check,
    )


def _among_files(change: Change, staying: str) -> Iterator[Finding]:
    if change.goes_with_deployer:
        cause = "what deployed this object is renamed or gone, and takes it along, which deletes"
    elif change.is_replaced:
        cause = "this update is forced by deleting the object and creating it again, which deletes"
    elif change.goes_with_namespace:
        cause = "its Namespace is gone, and pruning that deletes this object and"
    else:
        cause = "this object is gone, and pruning it deletes"
    if _clears_a_hierarchy(change):
        loss = "every binding of its resource, which can lock everyone out"
    else:
        loss = f"the cloud resource that {staying} goes on to manage" if staying else "its cloud resource"
    if change.is_replaced:
        remedy = _DO_NOT_CASCADE if change.goes_with_deployer else _DO_NOT_FORCE
    else:
        remedy = _ABANDON_FIRST if staying else f"to keep that, {_ABANDON_FIRST}"
    yield Finding((), None, f"{cause} {loss}{_forced(change)}", remedy, advisory=is_a_grant(change))


def _in_a_cluster(change: Change, staying: str) -> Iterator[Finding]:
    """Nobody reviews a delete here, so only one that no manifest can make good is worth a warning."""
    noun = DATA_KINDS.get(change.kind)
    if _clears_a_hierarchy(change):
        loss = "every binding of the policy's resource, which can lock everyone out"
    elif staying:
        loss = f"the {noun or 'cloud resource'} that {staying} still manages{_forced(change)}"
    elif noun:
        loss = f"the {noun} in Google Cloud{_forced(change) or ', and its data'}"
    else:
        return
    remedy = f"to keep that, annotate the object {keys.DELETION_POLICY}=abandon beforehand"
    yield Finding(
        (), None, f"this delete destroys {loss}", f"{remedy}, or label it {PROTECT}=false if it is meant to go"
    )


def _forced(change: Change) -> str:
    found = forcing(change.annotations)
    return f", with all the data in it, since it has {found[0].removeprefix(keys.PREFIX)}" if found else ""


def _is_of_another_cluster(claim: Claim, change: Change) -> bool:
    """One base may be deployed to several clusters. Taking its grant from one of them is no rename."""
    return is_a_grant(change) and (claim.namespace, claim.name) == (change.namespace, change.name)


def _goes_too(claim: Claim, change: Change) -> bool:
    """Unlike the files that stay, a cluster's caches still hold the object and the rest of its Namespace."""
    return claim.namespace == change.namespace and (change.goes_with_namespace or claim.name == change.name)
