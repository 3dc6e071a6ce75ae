"""One controller identity often reaches many projects, so any team can create a resource in another team's project.

A Namespace annotated `gatehouse.internal/allowed-projects` confines where its resources are placed. The value is a
comma-separated list of project ids and globs, such as `shop-*, shared-net-1`. An empty list allows no project.

| checked | how |
| --- | --- |
| the `project-id` annotation | where the kind reads it and no parent reference overrides it |
| `projectRef` in `spec`, `spec.parent` or IAPSettings | `external` must be listed; a `name` must be in this namespace |
| `spec.project` | must be listed; where it is optional and left out, there is a warning |
| a parent given as a path in a plain field, such as `spec.parent` or `spec.cryptoKey` | its project must be listed |
| `spec.parentRef`, an IAM policy's `spec.resourceRef` | like `projectRef`, where `external` names a project |
| a kind whose name is its project, such as DialogflowAgent or Project | `resourceID` or else the name must be listed |
| an Apigee organization, which is named after its project | must be listed |

References that only read, such as a public image or a shared network, stay free.

**This is a guard rail, and no substitute for IAM.** It does not cover the following, and
[the guide](config-connector.md#kinds-outside-the-fence) names the kinds:

- resources and IAM policies on a folder, an organization or a billing account, or outside that hierarchy;
- a resource that lives inside another one named by some other reference, such as a key in a `keyRingRef`;
- an `external` that does not name its project, such as a bucket's name;
- objects stored before the annotation was set, including a Project that later references may use;
- kinds that the catalog does not know;
- anyone who may edit the Namespace.

A project's number is not matched with its id: list both if both are used.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from webhook.engine.facts import FactMissing, Facts, ReadNeeded
from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding, Path
from webhook.engine.namespaces import NAMESPACES, Namespace
from webhook.engine.rule import Rule
from webhook.packs.config_connector.catalog import Catalog, Kind, ProjectForm
from webhook.packs.config_connector.rules import keys, placement, project_patterns
from webhook.syntax.text import quote

_IN_PATH = {form: re.compile(rf"(?:^|/){form}/([^/]++)") for form in ("projects", "organizations", "metricsScopes")}
_ABOVE_PROJECTS = ("organizations/", "folders/")
_SERVICE_ACCOUNT_DOMAIN = ".iam.gserviceaccount.com"
_APP_ENGINE_ACCOUNT = "@appspot.gserviceaccount.com"
# A `projectRef` in one of these is the resource's parent. In any other map it is only read. The last three are IAP's.
_HOLDERS_OF_A_PARENT = ("parent", "appEngineRef", "computeServiceRef", "projectWebRef")


class _Target(NamedTuple):
    """A project by id, or whatever an object in another namespace stands for. With neither, the namespace's project."""

    path: Path
    project: str = ""
    other_namespace: str = ""
    # Set when the field that should name the project does not.
    unknown: bool = False


def rule(catalog: Catalog) -> Rule:
    return Rule(
        id="kcc.allowed-projects",
        summary="Confines a namespace's resources to the projects that its annotation lists.",
        description=__doc__,
        resources=catalog.resources,
        reads=("spec", "metadata.annotations"),
        needs=(NAMESPACES,),
        check=lambda change, facts: _check(change, catalog[change], facts),
    )


def _check(change: Change, kind: Kind, facts: Facts) -> Iterator[Finding]:
    # Most namespaces have no fence, so the namespace is asked for first and the object is read only if it has one.
    try:
        namespace = facts.require(NAMESPACES, change.namespace)
    except (FactMissing, ReadNeeded) as lack:
        # A create reads its namespace anyway. Any other write needs it only to place something anew: it may be gone.
        creates = change.old is None and not change.stored
        if (creates and isinstance(lack, ReadNeeded)) or _new_targets(change, kind):
            raise
        return
    if keys.ALLOWED_PROJECTS not in namespace.annotations:
        return
    targets = _new_targets(change, kind)
    # What `require` gave may be a cached copy, which is not enough to refuse: the list may have just been extended.
    if any(_outside(targets, namespace)):
        yield from _outside(targets, facts.require(NAMESPACES, change.namespace, live=True))


def _new_targets(change: Change, kind: Kind) -> list[_Target]:
    stored = set(_targets(change.as_stored(change.old), kind)) if change.old is not None else set()
    return [target for target in _targets(change, kind) if target not in stored]


def _outside(targets: list[_Target], namespace: Namespace) -> Iterator[Finding]:
    allowed = namespace.annotations.get(keys.ALLOWED_PROJECTS)
    if allowed is None:
        return
    fence = f"namespace {quote(namespace.name)} allows only {quote(allowed)}"
    for target in targets:
        project = target.project or namespace.annotations.get(keys.PROJECT_ID) or namespace.name
        if target.unknown:
            if not project_patterns.admits_all(allowed):
                message = f"this names no project, so the controller may use any that it reaches, and {fence}"
                yield Finding(target.path, target, message, "name the project here", advisory=True)
        elif target.other_namespace:
            message = f"an object in namespace {quote(target.other_namespace)} may be in any project, and {fence}"
            yield Finding(target.path, target, message, "refer to it with `external`, which names its project")
        elif not project_patterns.admits(allowed, project):
            remedy = f"use one of those, or have it added to the namespace's {keys.ALLOWED_PROJECTS}"
            yield Finding(target.path, target, f"this is in project {quote(project)}, and {fence}", remedy)


def _targets(change: Change, kind: Kind) -> Iterator[_Target]:
    spec = Field(change.new)["spec"]
    fields = spec.mapping()
    for name, form in kind.project_in.items():
        yield from _plain_field(change, kind, spec[name], form)
    if fields.get("projectRef") is not None:
        yield from _project_reference(spec["projectRef"], change)
    if (project := change.annotations.get(keys.PROJECT_ID, "")) and _annotation_counts(change, kind):
        yield _Target(keys.path(keys.PROJECT_ID), placement.bare_id("project", project))

    if kind.engine == "iam":
        yield from _iam_reference(spec["resourceRef"], change)
    # A catalog of the first revision does not list these two for a kind that only it knows.
    if isinstance(project := fields.get("project", ""), str) and project and "project" not in kind.project_in:
        yield _Target(("spec", "project"), placement.bare_id("project", project))
    if isinstance(fields.get("parent"), str) and "parent" not in kind.project_in:
        yield from _projects_in(spec["parent"])
    for holder in _HOLDERS_OF_A_PARENT:
        if isinstance(fields.get(holder), dict):
            yield from _project_reference(spec[holder]["projectRef"], change)
    if "parentRef" in fields:
        yield from _projects_in(spec["parentRef"]["external"])
        yield from _other_namespace(spec["parentRef"], change)


def _plain_field(change: Change, kind: Kind, field: Field, form: ProjectForm) -> Iterator[_Target]:
    if isinstance(field.value, dict):
        yield from _other_namespace(field, change)
        if not (field := field["external"]).present:
            return
    text, path = field.text(), field.path
    if path[-1] == "resourceID" and not text:
        # A reference to the project overrides the name. A generated name is not known yet in /mutate.
        if kind.inherits_project or not change.name:
            return
        text, path = change.name, ("metadata", "name")
    if form != "id" and (projects := _IN_PATH[form].findall(text)):
        yield from (_Target(path, project) for project in projects)
    elif text and (form == "id" or (form != "projects" and "/" not in text)):
        yield _Target(path, placement.bare_id("project", text))
    elif not text.startswith(_ABOVE_PROJECTS):
        yield _Target(path, unknown=True)


def _annotation_counts(change: Change, kind: Kind) -> bool:
    if kind.containers and not kind.references:
        return "project" in kind.containers
    # The catalog does not say which `direct` controllers fall back on the annotation, so any may.
    if "project" not in kind.containers and kind.engine != "direct":
        return False
    parent = placement.parent_of(change, kind)
    return parent is None or parent.path[0] != "spec" or not parent.id


def _project_reference(reference: Field, change: Change) -> Iterator[_Target]:
    if external := reference["external"].text():
        yield _Target(reference["external"].path, placement.bare_id("project", external) or external)
    yield from _other_namespace(reference, change)


def _iam_reference(reference: Field, change: Change) -> Iterator[_Target]:
    kind = reference["kind"].text()
    if kind == "Project":
        yield from _project_reference(reference, change)
        if not reference["external"].text() and not reference["name"].text():
            yield _Target(reference.path)
    elif kind not in ("Folder", "Organization", "BillingAccount"):
        yield from _projects_in(reference["external"])
        yield from _other_namespace(reference, change)


def _other_namespace(reference: Field, change: Change) -> Iterator[_Target]:
    namespace = reference["namespace"]
    if namespace.text() not in ("", change.namespace):
        yield _Target(namespace.path, reference["name"].text(), namespace.text())


def _projects_in(resource_name: Field) -> Iterator[_Target]:
    text = resource_name.text()
    # "-" and "_" stand for "whichever project holds it".
    if (found := _IN_PATH["projects"].search(text)) and found[1] not in ("-", "_"):
        yield _Target(resource_name.path, found[1])
    if text.endswith(_APP_ENGINE_ACCOUNT):
        yield _Target(resource_name.path, text.removesuffix(_APP_ENGINE_ACCOUNT).rpartition("/")[2])
    if "@" in text and text.endswith(_SERVICE_ACCOUNT_DOMAIN):
        project, _, domain = text.removesuffix(_SERVICE_ACCOUNT_DOMAIN).rpartition("@")[2].partition(".")
        yield _Target(resource_name.path, f"{domain}:{project}" if domain else project)
