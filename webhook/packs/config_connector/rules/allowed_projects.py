"""One controller identity often reaches many projects, so any team can create a resource in another team's project.

A Namespace annotated `gatehouse.internal/allowed-projects` confines where its resources are placed, and what they grant
roles on. The value is a comma-separated list of ids and globs, such as `shop-*, shared-net-1, folders/123`. An entry
names projects unless it starts with `folders/`, `organizations/` or `billingAccounts/`, so `*` allows every project and
nothing above them. An empty list allows nothing.

| an object that | is |
| --- | --- |
| names its project by annotation, `projectRef`, a plain field or its own name | refused unless that is listed |
| is inside another resource, or grants on one, whose `external` names a project | refused unless that is listed |
| is in a folder, an organization or a billing account, or grants on one | refused unless that is listed |
| is inside an object of another namespace, or grants on one | refused |
| is inside an object of its own namespace, or grants on one | admitted, since that object is confined |
| is inside something whose project its name does not tell, such as a bucket | admitted with a warning |

References that only read or use, such as a public image, a shared network or a KMS key, stay free. An update is judged
only for a place that is new to the object, or for a role that it newly grants, so a grant can always be removed.

**This is a guard rail, and no substitute for IAM.** [The guide](config-connector.md#the-fence) has the details, and
says what it does not cover.
"""

from collections.abc import Iterator

import msgspec

from webhook.engine.model import Change, Finding, metadata_text
from webhook.engine.namespaces import NAMESPACES, Namespace
from webhook.engine.rule import Rule
from webhook.engine.world import FactMissing, ReadNeeded, World
from webhook.packs.config_connector.catalog import Catalog, Kind, ParentType
from webhook.packs.config_connector.rules import keys
from webhook.packs.config_connector.rules.allow_list import AllowList
from webhook.packs.config_connector.rules.grants import adds_a_grant
from webhook.packs.config_connector.rules.places import RESOURCE_ID, Known, Place, Places, may_differ
from webhook.syntax.text import quote

# The list vouches for a Project by its id. To demand its folder as well would hand the team that whole folder, so each
# parent of a Project is confined only once the list names one of these types.
_CONFINES_A_PROJECTS: dict[ParentType, tuple[ParentType, ...]] = {
    "folder": ("folder",),
    "organization": ("folder", "organization"),
    "billingAccount": ("billingAccount",),
}


def rule(catalog: Catalog) -> Rule:
    places = Places(catalog)
    return Rule(
        id="kcc.allowed-projects",
        summary="Confines a namespace's resources and grants to the projects and folders that its annotation lists.",
        description=__doc__,
        resources=catalog.resources,
        reads=("spec", "metadata.annotations"),
        needs=(NAMESPACES,),
        check=lambda change, world: _check(change, catalog, places, world),
        checks_early=True,
    )


def _check(change: Change, catalog: Catalog, places: Places, world: World) -> Iterator[Finding]:
    creates = change.old is None and not change.stored
    # Most namespaces have no fence, so the namespace is asked for first and the object is read only if it has one.
    try:
        # The object's name can be a project's id. A generated name did not exist yet when /mutate read the namespace
        # live, so it is read live here.
        generated = creates and bool(metadata_text(change.new, "generateName"))
        namespace = world.require(NAMESPACES, change.namespace, live=generated)
    except (FactMissing, ReadNeeded) as lack:
        # A create waits for the read, which its defaults need anyway. Any other write needs the namespace only if it
        # names a new place, and must not fail because the namespace is gone.
        if (creates and isinstance(lack, ReadNeeded)) or _new_places(change, catalog[change], places):
            raise
        return
    if keys.ALLOWED_PROJECTS not in namespace.annotations:
        return
    kind = catalog[change]
    new = _new_places(change, kind, places)
    # What `require` gave may be a cached copy, which is not enough to refuse: the list may have just been extended.
    if any(_outside(new, kind, namespace)):
        # The engine drops a finding that the stored object has too, which would let one more grant through.
        occasion = "new grant" if adds_a_grant(change) else ""
        for finding in _outside(new, kind, world.require(NAMESPACES, change.namespace, live=True)):
            yield msgspec.structs.replace(finding, value=(finding.value, occasion))


def _new_places(change: Change, kind: Kind, places: Places) -> list[Place]:
    if change.stored and kind.generated_id:
        # The controller writes the id of what it has created, such as a new folder, which no list could have named.
        return [place for place in places.of(change) if place.path != RESOURCE_ID]
    if change.old is None or adds_a_grant(change):
        return places.of(change)
    old = change.as_stored(change.old)
    if not may_differ(change, old, kind):
        return []
    # A place is not new for being named in another field, as when a reference replaces an annotation.
    stored = {place._replace(path=()) for place in places.of(old)}
    return [place for place in places.of(change) if place._replace(path=()) not in stored]


def _outside(places: list[Place], kind: Kind, namespace: Namespace) -> Iterator[Finding]:
    annotation = namespace.annotations.get(keys.ALLOWED_PROJECTS)
    if annotation is None or not places:
        return
    allowed = AllowList(annotation)
    for place in places:
        if place.known is Known.AS_THE_NAMESPACES:
            place = Place(place.path, "project", namespace.annotations.get(keys.PROJECT_ID) or namespace.name)
        if not _admitted(place, kind, allowed):
            # Something above projects can be inside the fence only if the list names its level or an organization.
            may_be_inside = place.type == "project" or allowed.names_any(place.type, "organization")
            in_doubt = place.known is Known.NOT_AT_ALL and may_be_inside
            fault, remedy = _doubt(place) if in_doubt else _fault(place)
            message = f"{fault}, and namespace {quote(namespace.name)} allows only {quote(annotation)}"
            yield Finding(place.path, place, message, remedy, advisory=in_doubt)


def _admitted(place: Place, kind: Kind, allowed: AllowList) -> bool:
    is_a_projects_parent = kind.name_format == "project" and place.type != "project"
    if is_a_projects_parent and not allowed.names_any(*_CONFINES_A_PROJECTS[place.type]):
        return True
    if place.known is Known.BY_ID:
        return allowed.admits(place.type, place.name)
    return place.known is not Known.BY_CLIMBING_PATH and allowed.admits_all(place.type)


def _fault(place: Place) -> tuple[str, str]:
    """What is wrong with a place that is refused, and the remedy."""
    noun = "billing account" if place.type == "billingAccount" else place.type
    added = f"added to the namespace's {keys.ALLOWED_PROJECTS}"
    if place.known is Known.BY_OTHER_NAMESPACE:
        fault = f"an object in namespace {quote(place.name)} may be in any {noun}"
        return fault, f"refer to it with `external`, which names its {noun}"
    if place.known is Known.BY_CLIMBING_PATH:
        return f'{quote(place.name)} may lead anywhere through its ".."', "write the resource's own name"
    if place.known is Known.NOT_AT_ALL:
        return "this lies above projects", f"have its {noun} {added}, as {place.type}s/ID"
    fault = f"this is in {noun} {quote(place.name)}"
    if place.type != "project":
        return fault, f"use one of those, or have {quote(f'{place.type}s/{place.name}')} {added}"
    if place.name.isdigit():
        return fault, f"use the project's id, or have its number {added}"
    return fault, f"use one of those, or have it {added}"


def _doubt(place: Place) -> tuple[str, str]:
    """What is unknown about a place that gets a warning, and the remedy."""
    if not place.name:
        fault = f"this names no {place.type}, so the controller may use any that it reaches"
        return fault, f"name the {place.type} here"
    by_name = ", or refer by `name` to an object of this namespace" if place.path[-1] == "external" else ""
    fault = f"{quote(place.name)} does not show which {place.type} it is in"
    return fault, f"make sure that it is in one of those{by_name}"
