"""What `explain` prints: where each Config Connector resource will be created, and what decided it."""

from typing import NamedTuple

from webhook.engine.model import Object
from webhook.offline.escaping import as_json
from webhook.offline.reports.json import VERSION, finding, reference
from webhook.offline.reports.text import table
from webhook.offline.results import Outcome, Run
from webhook.packs.config_connector.catalog import Catalog
from webhook.packs.config_connector.explanation import Explanation, explain
from webhook.syntax.text import MAX_QUOTED, printable, shorten

_HEADINGS = ("NAMESPACE", "KIND", "NAME", "PARENT", "PARENT FROM", "CONFLICT POLICY", "POLICY FROM")
_NOTHING = Explanation(None, "", None, "")


class Placement(NamedTuple):
    outcome: Outcome
    # Empty unless the object is admitted: what is not created has no place.
    explanation: Explanation


def placements_in(run: Run, catalog: Catalog) -> list[Placement]:
    return [
        Placement(outcome, explain(outcome.change, kind, outcome.edits) if outcome.status == "admitted" else _NOTHING)
        for outcome in run.outcomes
        if (kind := catalog.get(outcome.change.group, outcome.change.kind))
    ]


def as_table(placements: list[Placement]) -> str:
    return table([_HEADINGS, *map(_row, placements)]) if placements else ""


def as_json_report(placements: list[Placement], run: Run) -> str:
    resources = list(map(_resource, placements))
    findings = list(map(finding, run.lines))
    return as_json({"version": VERSION, "exitCode": run.exit_code, "resources": resources, "findings": findings})


def _row(placement: Placement) -> list[str]:
    outcome, (parent, parent_source, policy, policy_source) = placement
    if parent is None:
        where = "" if outcome.status == "admitted" else f"({outcome.status})"
    else:
        where = f"{parent.type} of object {parent.id}" if parent.by_name else f"{parent.type} {parent.id}"
    subject = outcome.subject
    details = (printable(shorten(cell or "", MAX_QUOTED)) for cell in (where, parent_source, policy, policy_source))
    return [cell or "-" for cell in (subject.namespace, subject.kind, subject.name, *details)]


def _resource(placement: Placement) -> Object:
    outcome, (parent, parent_source, policy, policy_source) = placement
    where = None
    if parent is not None:
        named = {"id": None, "objectName": parent.id} if parent.by_name else {"id": parent.id, "objectName": None}
        where = {"type": parent.type, **named, "source": parent_source}
    return {
        "file": printable(outcome.manifest.file),
        "line": outcome.manifest.line_of(),
        "object": reference(outcome.subject),
        "status": outcome.status,
        "parent": where,
        "conflictPolicy": None if policy is None else {"value": policy, "source": policy_source},
    }
