"""What `rules` prints."""

from webhook.engine.engine import Engine
from webhook.offline.escaping import as_json
from webhook.offline.reports.json import VERSION
from webhook.offline.reports.text import table


def as_table(engine: Engine) -> str:
    return table(
        [("RULE", "MODE", "SUMMARY"), *((rule.id, engine.modes[rule.id], rule.summary) for rule in engine.rules)]
    )


def as_json_report(engine: Engine) -> str:
    rules = [
        {"id": rule.id, "mode": engine.modes[rule.id], "defaultMode": rule.mode, "summary": rule.summary}
        for rule in engine.rules
    ]
    return as_json({"version": VERSION, "rules": rules})
