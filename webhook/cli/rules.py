"""`gatehouse rules`."""

import sys
from typing import Annotated, Literal

import typer

from webhook.cli.inputs import OUTPUT
from webhook.engine.modes import no_such_rule
from webhook.engine.settings import Settings
from webhook.runtime.engines import build_engine
from webhook.syntax.text import quote


def rules(
    *,
    rule_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Print this rule's page.")] = None,
    output: Annotated[Literal["text", "json"], OUTPUT] = "text",
    settings: Settings,
) -> None:
    """List the rules with their modes, or describe one."""
    from webhook.cli import terminal
    from webhook.reports.rules import as_json_report, as_page, as_table

    engine = build_engine(settings)
    terminal.write_notices(engine)
    rule = next((each for each in engine.rules if each.id == rule_id), None)
    if rule_id is not None and rule is None:
        raise no_such_rule(rule_id, engine.modes, quote(rule_id))
    text = as_page(rule, engine.modes[rule.id]) if rule else as_table(engine)
    terminal.write(sys.stdout, as_json_report(engine, rule) if output == "json" else text)
