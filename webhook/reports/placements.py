"""What `explain` prints: where each cloud resource will be created, what decided it, and what changes."""

from collections.abc import Sequence

from webhook.engine.model import Object
from webhook.packs.pack import Placement
from webhook.reports.escaping import as_json
from webhook.reports.json import VERSION, finding, place, reference
from webhook.reports.results import ObjectOutcome, Run
from webhook.reports.text import table
from webhook.syntax.text import MAX_QUOTED, printable, shorten

_HEADINGS = ("NAMESPACE", "KIND", "NAME", "PARENT", "PARENT FROM", "CONFLICT POLICY", "POLICY FROM")

Placed = Sequence[tuple[ObjectOutcome, Placement]]


def as_table(placed: Placed) -> str:
    rows = [[*_HEADINGS], *(_row(*each) for each in placed)]
    extras = {
        "ACTION": [placement.action for _, placement in placed],
        "KUSTOMIZATION": [printable(outcome.build) for outcome, _ in placed],
    }
    for heading, cells in extras.items():
        if any(cells):
            rows = [[*row, cell or "-"] for row, cell in zip(rows, [heading, *cells], strict=True)]
    return table(rows) if placed else ""


def as_json_report(placed: Placed, run: Run) -> str:
    resources = [_resource(*each) for each in placed]
    findings = list(map(finding, run.lines))
    return as_json({"version": VERSION, "exitCode": run.exit_code, "resources": resources, "findings": findings})


def _row(outcome: ObjectOutcome, placement: Placement) -> list[str]:
    parent, policy, policy_source, _ = placement
    note = "" if outcome.status == "admitted" else f"({outcome.status})"
    if parent is not None:
        where = f"{parent.type} of object {parent.id}" if parent.by_name else f"{parent.type} {parent.id}"
        where += f" {note}" * (outcome.status == "denied")
    elif outcome.is_rewritten and outcome.status != "denied":
        where = "(unknown without -k)"
    else:
        where = note
    subject, cells = outcome.subject, (where, parent.source if parent else "", policy or "", policy_source)
    details = (printable(shorten(cell, MAX_QUOTED)) for cell in cells)
    return [cell or "-" for cell in (subject.namespace, subject.kind, subject.name, *details)]


def _resource(outcome: ObjectOutcome, placement: Placement) -> Object:
    parent, policy, policy_source, action = placement
    where = None
    if parent is not None:
        named = {"id": None, "objectName": parent.id} if parent.by_name else {"id": parent.id, "objectName": None}
        where = {"type": parent.type, **named, "source": parent.source}
    return {
        **place(outcome),
        "object": reference(outcome.subject),
        "status": outcome.status,
        "parent": where,
        "conflictPolicy": None if policy is None else {"value": policy, "source": policy_source},
        "action": action or None,
        "kustomization": printable(outcome.build) or None,
    }
