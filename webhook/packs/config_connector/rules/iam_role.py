"""The CRDs check only the shape of a role, and Google refuses these later:

- a `condition` on the basic roles `roles/owner`, `roles/editor` and `roles/viewer`;
- a project's custom role on a folder, an organization or another project. Nothing is said of a project number.

A `roles/NAME` without a dot gets a warning unless it is a basic role. It is most likely a custom role that lacks its
`projects/ID/` or `organizations/ID/`.
"""

import re
from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.config_connector.catalog import Catalog
from webhook.packs.config_connector.rules import placement
from webhook.packs.config_connector.rules.grants import GRANTING_KINDS, bindings
from webhook.packs.config_connector.rules.values import refusal
from webhook.syntax.text import quote

_WITHOUT_CONDITIONS = ("roles/owner", "roles/editor", "roles/viewer")
_BASIC = (*_WITHOUT_CONDITIONS, "roles/browser", "roles/admin", "roles/writer", "roles/reader")
_OF_A_PROJECT = re.compile("projects/([^/]++)/roles/")


def rule(catalog: Catalog) -> Rule:
    return Rule(
        id="kcc.iam-role",
        summary="Refuses a condition on a basic role, and a custom role outside its project.",
        description=__doc__,
        resources=[kind.resource for kind in catalog.kinds if kind.kind in GRANTING_KINDS],
        check=_check,
    )


def _check(change: Change, _: World) -> Iterator[Finding]:
    for binding in bindings(change):
        role = binding["role"]
        text = role.text()
        if text in _WITHOUT_CONDITIONS and binding["condition"].present:
            message = f"{quote(text)} is a basic role, on which Google Cloud takes no condition"
            yield Finding(binding["condition"].path, text, message, "use a predefined role, or remove the condition")
        elif text.startswith("roles/") and "." not in text and text not in _BASIC:
            remedy = "for a custom role, put projects/ID/ or organizations/ID/ before it"
            yield refusal(
                role, "is no predefined role, whose names are like roles/storage.admin", remedy, advisory=True
            )
        elif (custom := _OF_A_PROJECT.match(text)) and (place := _elsewhere(change, custom[1])):
            fault = f"exists only in project {quote(custom[1])}, and cannot be granted on {place}"
            yield refusal(role, fault, "define the role there, or in the organization")


def _elsewhere(change: Change, home: str) -> str:
    """The resource of the grant, if that is certainly outside the project `home`."""
    reference = Field(change.new)["spec"]["resourceRef"]
    kind = reference["kind"].text()
    if kind in ("Folder", "Organization"):
        return "a folder" if kind == "Folder" else "an organization"
    project = placement.bare_id("project", reference["external"].text())
    comparable = all(placement.is_id("project", each) and not each.isdigit() for each in (project, home))
    return f"project {quote(project)}" if kind == "Project" and comparable and project != home else ""
