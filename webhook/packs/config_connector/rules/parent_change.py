"""A container annotation that changes points the controller at another project, where it makes a second resource.

On a kind that reads `project-id`, `folder-id` or `organization-id`, an update cannot add or change one. It can remove
or empty one only if the kind also has a parent reference, which then carries the parent. An empty annotation counts as
unset. A Project or a Folder moves by its `folderRef` or `organizationRef`.
"""

from collections.abc import Iterator

from webhook.engine.model import Change, Finding, metadata_map
from webhook.engine.rule import UPDATES, Rule
from webhook.packs.config_connector.catalog import Catalog, Kind
from webhook.packs.config_connector.rules import keys, placement
from webhook.syntax.text import either, quote


def rule(catalog: Catalog) -> Rule:
    return Rule(
        id="kcc.parent-change",
        summary="Refuses an update that adds or changes a container annotation.",
        description=__doc__,
        resources=[kind.resource for kind in catalog.kinds if kind.containers],
        reads=("metadata.annotations",),
        ops=UPDATES,
        check=lambda change, _: _check(change, catalog[change]),
    )


def _check(change: Change, kind: Kind) -> Iterator[Finding]:
    # Config Connector's webhook skips `direct` kinds, whose controllers ignore the annotation beside a reference.
    if change.old is None or (kind.engine == "direct" and placement.references_in(change.new, kind)):
        return
    stored = metadata_map(change.old, "annotations")
    for key in (keys.CONTAINERS[type_] for type_ in kind.containers):
        before, after = stored.get(key) or None, change.annotations.get(key) or None
        if after == before or (after is None and kind.references):
            continue
        if before is None:
            message, remedy = f"{quote(after)} cannot be added to an existing {kind.kind}", "remove the annotation"
        else:
            verb = "be removed" if after is None else f"change to {quote(after)}"
            message, remedy = f"{quote(before)} cannot {verb}", f"keep {quote(before)}"
        if kind.references:
            remedy += f", and name the parent in {either([f'spec.{type_}Ref' for type_ in kind.references])}"
        else:
            remedy += ", and create a new object for another parent"
        yield Finding(keys.path(key), after, message, remedy)
