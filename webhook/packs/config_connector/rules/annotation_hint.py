"""An annotation that Config Connector ignores fails silently. This points out:

- a key that resembles one of its own, such as `deletion-polcy`;
- a boolean that is neither `true` nor `false`, and an `on-delete` that is neither `cancel` nor `drain`;
- `state-into-spec` or a conflict policy where it does nothing;
- a `project-id`, `folder-id` or `organization-id` that did not decide the object's parent;
- an id of the wrong shape, or a placeholder such as `${PROJECT_ID}`.

Keys that the controller writes, and unknown keys that resemble none, stay quiet.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Mode, Rule
from webhook.packs.config_connector.catalog import Catalog, Kind
from webhook.packs.config_connector.rules import authors, controllers, keys, placement
from webhook.packs.config_connector.rules.values import is_placeholder
from webhook.syntax.text import format_path, quote

# Finding the nearest key is slow, and one object must not be able to ask for it thousands of times.
_MAX_UNKNOWN_KEYS = 20


def rule(catalog: Catalog) -> Rule:
    # Nearly every object has these keys, so they skip the search for misspellings. `_parents` checks the project's id.
    usual = {False: {keys.PROJECT_ID}, True: {keys.PROJECT_ID, keys.CONFLICT_POLICY}}

    def check(change: Change, _: object) -> Iterator[Finding]:
        kind = catalog[change]
        if ours := sorted(set(suspects(change.annotations)) - usual[kind.has_conflict_policy]):
            yield from misspelt(ours)
            yield from _ignored_values(change, kind, ours)
        elif _placed_by_its_annotation(change, kind):
            return
        yield from _parents(change, kind)

    return Rule(
        id="kcc.annotation-hint",
        summary="Points out misspelt keys, ignored values, malformed ids and annotations that decide nothing.",
        description=__doc__,
        resources=catalog.resources,
        mode=Mode.WARN,
        reads=("spec", "metadata.annotations"),
        check=check,
    )


def suspects(annotation_keys: Iterable[str]) -> list[str]:
    """The keys that may be meant for Config Connector, also when "cnrm" is the part that was misspelt."""
    return [key for key in annotation_keys if "cnrm" in key or "google" in key]


def misspelt(annotation_keys: Iterable[str]) -> Iterator[Finding]:
    for key in islice((key for key in annotation_keys if key not in keys.KNOWN), _MAX_UNKNOWN_KEYS):
        if intended := keys.intended(key):
            yield Finding(keys.path(key), None, "Config Connector does not read this key", f"write {intended}")


def _ignored_values(change: Change, kind: Kind, annotation_keys: list[str]) -> Iterator[Finding]:
    for key in annotation_keys:
        value = change.annotations[key]
        if key in keys.BOOLEANS and value not in ("true", "false"):
            yield Finding(keys.path(key), value, f"{quote(value)} is not a boolean", 'use "true" or "false"')
        elif key == keys.ON_DELETE and value not in ("cancel", "drain"):
            yield Finding(keys.path(key), value, f"{quote(value)} is no way to end a job", 'use "cancel" or "drain"')
        elif (key == keys.CONFLICT_POLICY and not kind.has_conflict_policy) or (
            key == keys.STATE_INTO_SPEC
            and value != "absent"
            and controllers.is_direct(change, kind)
            and not authors.a_webhook_wrote(change.new, keys.path(key))
        ):
            yield Finding(
                keys.path(key), value, f"{quote(value)} has no effect on {kind.kind}", "remove the annotation"
            )


def _placed_by_its_annotation(change: Change, kind: Kind) -> bool:
    """The commonest case, which is quicker to recognise than to work out."""
    reads_nothing_else = kind.containers == ("project",) and not kind.references
    return reads_nothing_else and placement.is_id("project", change.annotations.get(keys.PROJECT_ID, ""))


def _parents(change: Change, kind: Kind) -> Iterator[Finding]:
    parent = placement.parent_of(change, kind)
    parent_is_annotated = False
    for type_, key in keys.CONTAINERS.items():
        if not (value := change.annotations.get(key)):
            continue
        if not placement.is_id(type_, value):
            yield from placement.misshapen_id(type_, value, keys.path(key))
        if parent is None:
            continue
        if parent.type == type_ and (parent.id == value or parent.id == placement.bare_id(type_, value)):
            parent_is_annotated = True
        else:
            message = f"{quote(value)} does not decide the parent, which is {parent}"
            elsewhere = f", or name the parent in {format_path(parent.path)}" if parent.type == type_ else ""
            remedy = f"remove the annotation{elsewhere}"
            yield Finding(keys.path(key), [value, parent.id], message, remedy)
    if parent and not parent.by_name and not parent_is_annotated:
        yield from placement.misshapen_id(parent.type, parent.id, parent.path)
    if parent is None:
        yield from _placeholders(change)


def _placeholders(change: Change) -> Iterator[Finding]:
    """Finds placeholders in the references that place an object whose kind gets no default parent."""
    spec = Field(change.new)["spec"]
    for field in sorted(spec.mapping().keys() & {"resourceRef", "folderRef", "organizationRef", "parentRef"}):
        external = spec[field]["external"]
        if is_placeholder(external.text()):
            yield placement.placeholder(external.text(), external.path)
