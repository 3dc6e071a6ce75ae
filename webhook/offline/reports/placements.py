"""What `explain` prints: where each Config Connector resource will be created, what decided it, and what changes."""

from collections.abc import Iterator
from typing import NamedTuple

from webhook.engine.model import Object, metadata_map
from webhook.engine.verdict import MALFORMED, TOO_COSTLY
from webhook.offline.escaping import as_json
from webhook.offline.reports.json import VERSION, finding, place, reference
from webhook.offline.reports.text import table
from webhook.offline.results import Outcome, Run, Severity
from webhook.packs.config_connector import explanation
from webhook.packs.config_connector.catalog import Catalog, Kind
from webhook.packs.config_connector.deletion import is_abandoned
from webhook.packs.config_connector.explanation import POLICY_PATH, Explanation
from webhook.packs.config_connector.rules import keys
from webhook.syntax.text import MAX_QUOTED, format_path, printable, shorten

_HEADINGS = ("NAMESPACE", "KIND", "NAME", "PARENT", "PARENT FROM", "CONFLICT POLICY", "POLICY FROM")


class Placement(NamedTuple):
    outcome: Outcome
    # Without what is unknown, and without what the object is denied for.
    explanation: Explanation
    # `create`, `change`, `none`, `delete` or `abandon`. Empty without an old tree.
    action: str


def placements_in(run: Run, catalog: Catalog, *, compare: bool) -> list[Placement]:
    actions = [
        *((each, _action(each) if compare else "") for each in run.outcomes),
        *((each, "abandon" if is_abandoned(each.change) else "delete") for each in run.removed),
    ]
    return [
        Placement(outcome, _certain(outcome, kind, is_gone=action in ("abandon", "delete")), action)
        for outcome, action in actions
        if (kind := catalog.get(outcome.change.group, outcome.change.kind))
    ]


def as_table(placements: list[Placement]) -> str:
    rows = [[*_HEADINGS], *map(_row, placements)]
    extras = {
        "ACTION": [each.action for each in placements],
        "KUSTOMIZATION": [printable(each.outcome.build) for each in placements],
    }
    for heading, cells in extras.items():
        if any(cells):
            rows = [[*row, cell or "-"] for row, cell in zip(rows, [heading, *cells], strict=True)]
    return table(rows) if placements else ""


def as_json_report(placements: list[Placement], run: Run) -> str:
    resources = list(map(_resource, placements))
    findings = list(map(finding, run.lines))
    return as_json({"version": VERSION, "exitCode": run.exit_code, "resources": resources, "findings": findings})


def _action(outcome: Outcome) -> str:
    if outcome.change.old is None:
        return "create"
    return "none" if list(_sent_to_google(outcome.change.old)) == list(_sent_to_google(outcome.defaulted)) else "change"


def _sent_to_google(obj: Object) -> Iterator[object]:
    yield obj.get("spec") or {}
    yield {key: value for key, value in metadata_map(obj, "labels").items() if "/" not in key}
    yield {key: value for key, value in metadata_map(obj, "annotations").items() if key in keys.SET_BY_USERS}


def _certain(outcome: Outcome, kind: Kind, *, is_gone: bool) -> Explanation:
    parent, parent_source, policy, policy_source = explanation.explain(outcome.change, kind, outcome.edits)
    denials = [] if is_gone else [line for line in outcome.lines if line.severity is Severity.ERROR]
    denied, rules = {line.field for line in denials}, {line.rule for line in denials}
    if (
        (parent and format_path(parent.path) in denied)
        or rules & {MALFORMED, TOO_COSTLY, "kcc.parent", "kcc.parent-change"}
        or any(map(explanation.may_change_the_parent, outcome.rewritten))
    ):
        parent, parent_source = None, ""
    if format_path(POLICY_PATH) in denied or any(POLICY_PATH[: len(path)] == path for path in outcome.rewritten):
        policy, policy_source = None, ""
    return Explanation(parent, parent_source, policy, policy_source)


def _row(placement: Placement) -> list[str]:
    outcome, (parent, parent_source, policy, policy_source), _ = placement
    note = "" if outcome.status == "admitted" else f"({outcome.status})"
    if parent is not None:
        where = f"{parent.type} of object {parent.id}" if parent.by_name else f"{parent.type} {parent.id}"
        where += f" {note}" * (outcome.status == "denied")
    elif outcome.rewritten and outcome.status != "denied":
        where = "(unknown without -k)"
    else:
        where = note
    subject = outcome.subject
    details = (printable(shorten(cell or "", MAX_QUOTED)) for cell in (where, parent_source, policy, policy_source))
    return [cell or "-" for cell in (subject.namespace, subject.kind, subject.name, *details)]


def _resource(placement: Placement) -> Object:
    outcome, (parent, parent_source, policy, policy_source), action = placement
    where = None
    if parent is not None:
        named = {"id": None, "objectName": parent.id} if parent.by_name else {"id": parent.id, "objectName": None}
        where = {"type": parent.type, **named, "source": parent_source}
    return {
        **place(outcome),
        "object": reference(outcome.subject),
        "status": outcome.status,
        "parent": where,
        "conflictPolicy": None if policy is None else {"value": policy, "source": policy_source},
        "action": action or None,
        "kustomization": printable(outcome.build) or None,
    }
