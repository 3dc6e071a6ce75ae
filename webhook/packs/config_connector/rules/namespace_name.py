"""With no `project-id` on the object or its namespace, Config Connector takes the namespace's name as the project.

That is rarely meant, and the resource stays in that project for good. Set this rule to `enforce` where every
namespace should be annotated, or set `--default-project`.
"""

from collections.abc import Iterator, Sequence

from webhook.engine.model import Change, Edit, Finding
from webhook.engine.rule import Mode, Rule
from webhook.packs.config_connector.catalog import Catalog
from webhook.packs.config_connector.rules import keys, placement
from webhook.syntax.text import quote


def rule(catalog: Catalog) -> Rule:
    return Rule(
        id="kcc.namespace-name",
        summary="Says so when the namespace's name became the project.",
        description=__doc__,
        resources=[kind.resource for kind in catalog.kinds if "project" in kind.containers + kind.references],
        mode=Mode.WARN,
        check_edits=_check_edits,
    )


def _check_edits(change: Change, edits: Sequence[Edit]) -> Iterator[Finding]:
    for edit in edits:
        if edit.source == placement.FROM_NAMESPACE_NAME:
            name = quote(change.namespace)
            yield Finding(
                edit.path,
                edit.value,
                f"no project is named, so the namespace's name, {name}, is taken as the project",
                f"to choose one, run: kubectl annotate namespace {name} {keys.PROJECT_ID}=ID",
            )
