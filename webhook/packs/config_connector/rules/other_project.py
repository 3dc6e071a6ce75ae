"""A resource stays in the project that it inherited, also when its namespace's `project-id` changes later.

The same manifest would now make it elsewhere, as after a restore or a replace, and new resources beside it already go
there. Only a project that was inherited counts: the provenance annotation, kubectl's last-applied annotation or the
managed fields must show that no author wrote it. A project's number is not compared with an id.
"""

from collections.abc import Iterator
from contextlib import suppress

from webhook.engine import provenance
from webhook.engine.fields import Field, Malformed
from webhook.engine.model import ABSENT, Change, Finding, Op, Path, value_at
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.rule import Mode, Rule, Stage
from webhook.engine.world import World
from webhook.packs.config_connector.catalog import GROUP_SUFFIX, Catalog, Kind
from webhook.packs.config_connector.rules import authors, keys, placement
from webhook.syntax.text import quote

_INHERITED = (f"{placement.FROM_NAMESPACE} project-id", placement.FROM_NAMESPACE_NAME, placement.FROM_CLUSTER)
# The fields in which an author can name the project.
_FIELDS: tuple[Path, ...] = (keys.path(keys.PROJECT_ID), ("spec", "projectRef"))
# These come to own fields that they did not choose.
_NOT_AUTHORS = (authors.CONTROLLER, "before-first-apply")


def rule(catalog: Catalog) -> Rule:
    def check(change: Change, world: World) -> Iterator[Finding]:
        kind, namespace = catalog.get(change.group, change.kind), world.get(NAMESPACES, change.namespace)
        if kind and kind.inherits_project and namespace and not change.deleting:
            # Other rules report a field of the wrong type.
            with suppress(Malformed):
                yield from _check(change, kind, namespace.annotations.get(keys.PROJECT_ID, ""))

    return Rule(
        id="other-project",
        summary="Warns of a resource that inherited another project than its namespace now names.",
        description=__doc__,
        takes=lambda group: group.endswith(GROUP_SUFFIX),
        ops=frozenset({Op.STORED}),
        stage=Stage.AUDIT,
        mode=Mode.WARN,
        needs=(NAMESPACES,),
        check=check,
    )


def _check(change: Change, kind: Kind, named: str) -> Iterator[Finding]:
    parent, named = placement.parent_of(change, kind), placement.bare_id("project", named)
    if not (named and parent and parent.id) or parent.type != "project" or parent.by_name:
        return
    if parent.id != named and parent.id.isdigit() == named.isdigit() and _is_inherited(change, parent.path):
        message = f"this resource is in {parent}, but its namespace now names {quote(named)}"
        remedy = "if it is to stay there, write that project into its manifest"
        yield Finding(parent.path, (parent.id, named), message, remedy, advisory=True)


def _is_inherited(change: Change, path: Path) -> bool:
    """A project in today's manifest is never inherited, even if the provenance annotation says that it once was."""
    managers = Field(change.new)["metadata"]["managedFields"].items()
    operations = [
        each["operation"].text()
        for each in managers
        if each["manager"].text() not in _NOT_AUTHORS
        and any(_has(each["fieldsV1"].value, tuple(f"f:{step}" for step in field)) for field in _FIELDS)
    ]
    applied = authors.last_applied(change)
    if "Apply" in operations or any(_has(applied, field) for field in _FIELDS):
        return False
    for edit in provenance.recorded(change.new):
        if path[: len(edit.path)] == edit.path:
            return edit.source in _INHERITED
    # The API server notes the owners of a new object's fields before any webhook adds to them.
    return applied is not None or (bool(managers) and not operations)


def _has(obj: object, path: Path) -> bool:
    return value_at(obj, path) is not ABSENT
