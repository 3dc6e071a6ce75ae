"""Tells a plan what an object stands for in Google Cloud."""

from contextlib import suppress
from functools import lru_cache

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import DOMAIN, Change, Object, Op, value_at
from webhook.engine.settings import Settings
from webhook.engine.verdict import Verdict
from webhook.packs.config_connector.catalog import Catalog, Kind, manages_cloud_resources
from webhook.packs.config_connector.data_kinds import DATA_KINDS
from webhook.packs.config_connector.explanation import parent_is_rewritten
from webhook.packs.config_connector.permissions import BY_ID, access, named_by_id
from webhook.packs.config_connector.rules import claims, keys, placement
from webhook.packs.config_connector.rules.cloud_deletion import is_abandoned
from webhook.packs.config_connector.rules.places import Known, Places
from webhook.packs.config_connector.settings import ConfigConnectorSettings
from webhook.packs.pack import CloudName, CloudResource, Parent

_places = lru_cache(maxsize=1)(Places)


def describe(settings: Settings, verdict: Verdict) -> CloudResource | None:
    if not manages_cloud_resources(verdict.change.group):
        return None
    final, catalog = verdict.defaulted, settings[ConfigConnectorSettings].loaded_catalog
    kind = catalog.get(final.group, final.kind)
    parent, identity, inherits = None, "", False
    if kind and not parent_is_rewritten(final):
        with suppress(Malformed):
            parent, inherits = _parent(verdict, final, kind, catalog)
            identity = claims.identity(final, kind)
    return CloudResource(
        parent=parent,
        inherits_parent=inherits,
        identity=identity,
        content=_content(final, kind),
        holds_data=final.kind in DATA_KINDS,
        is_abandoned=is_abandoned(final),
        risky=[each.path for each in verdict.findings if each.rule == "kcc.data-at-risk"],
        access=access(final),
        caution=_caution(final),
    )


def cloud_name(settings: Settings, verdict: Verdict) -> CloudName | None:
    final = verdict.defaulted
    if (final.group, final.kind) == ("", "Namespace"):
        # Config Connector reads this anew at each reconcile of a grant that names no project.
        project = placement.bare_id("project", final.annotations.get(keys.PROJECT_ID) or final.name)
        return named_by_id("Project", project, "")
    if final.kind not in BY_ID or not (resource := describe(settings, verdict)):
        return None
    parent, id_ = resource.parent, value_at(resource.content, ("spec", "resourceID"))
    project = parent.id if parent and parent.type == "project" and not parent.by_name else ""
    return named_by_id(final.kind, id_, project) if isinstance(id_, str) else None


def passed_on(settings: Settings, namespace: Change) -> dict[str, str]:
    ids = {
        type_: placement.bare_id(type_, namespace.annotations.get(key, "")) for type_, key in keys.CONTAINERS.items()
    }
    last_resort = str(settings[ConfigConnectorSettings].default_project) or namespace.name
    return ids | {"project": ids["project"] or last_resort}


def _parent(verdict: Verdict, final: Change, kind: Kind, catalog: Catalog) -> tuple[Parent | None, bool]:
    """Also says whether the manifest leaves the parent to its Namespace."""
    if found := placement.parent_of(final, kind):
        is_default = any(found.path[: len(edit.path)] == edit.path for edit in verdict.edits)
        is_own = bool(verdict.change.annotations.get(keys.CONTAINERS.get(found.type, "")))
        return Parent(found.type, found.id, found.by_name), is_default and not is_own
    # Many kinds are inside another resource, and so in that one's project.
    for place in _places(catalog).of(final):
        if place.known is Known.BY_ID:
            return Parent(place.type, place.name, by_name=False), False
    for dotted in kind.placed_by:
        if isinstance(name := value_at(final.new, ("spec", *dotted.split("."), "name")), str):
            return Parent(kind.above_projects or "project", name, by_name=True), False
    return None, False


def _content(change: Change, kind: Kind | None) -> Object:
    """What Config Connector sends to Google or acts on, and the labels that Gatehouse acts on."""
    spec = change.new.get("spec") or {}
    if isinstance(spec, dict) and kind and "resourceID" in kind.identity and not kind.generated_id:
        # The name stands in for the id, so stating it changes nothing.
        spec = spec | {"resourceID": Field(spec)["resourceID"].value or change.name}
    metadata = {
        "labels": {key: text for key, text in change.labels.items() if "/" not in key or key.startswith(f"{DOMAIN}/")},
        "annotations": {key: value for key, value in change.annotations.items() if key in keys.SET_BY_USERS},
    }
    return {"spec": spec, "metadata": metadata}


def _caution(change: Change) -> str:
    if change.kind != "IAMPolicy" or change.old is not None:
        return ""
    return f"{'every' if change.op is Op.DELETE else 'every other'} grant on its resource is removed"
