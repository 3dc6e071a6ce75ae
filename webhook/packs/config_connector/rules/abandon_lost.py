"""Only `deletion-policy: abandon` keeps the cloud resource when its object is deleted.

An update that drops or changes it gets a warning, as does `kubectl replace` with a manifest that never had it. The
annotation is not restored, because removing it is how a resource is deleted on purpose.
"""

from collections.abc import Iterator

from webhook.engine.model import Change, Finding, metadata_map
from webhook.engine.rule import UPDATES, Mode, Rule
from webhook.engine.world import World
from webhook.packs.config_connector.catalog import Catalog
from webhook.packs.config_connector.rules import keys
from webhook.syntax.text import quote


def rule(catalog: Catalog) -> Rule:
    return Rule(
        id="kcc.abandon-lost",
        summary="Points out an update after which deleting the object would delete the cloud resource.",
        description=__doc__,
        resources=catalog.resources,
        mode=Mode.WARN,
        reads=("metadata.annotations",),
        ops=UPDATES,
        check=_check,
    )


def _check(change: Change, _: World) -> Iterator[Finding]:
    if change.old is None or metadata_map(change.old, "annotations").get(keys.DELETION_POLICY) != "abandon":
        return
    if (policy := change.annotations.get(keys.DELETION_POLICY)) != "abandon":
        loss = 'drops "abandon"' if policy is None else f'changes "abandon" to {quote(policy)}'
        message = f"the update {loss}, so deleting this object will delete the cloud resource"
        yield Finding(keys.path(keys.DELETION_POLICY), policy, message, 'keep "abandon" unless that is meant')
