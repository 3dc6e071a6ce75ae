"""`gatehouse rules`."""

import sys

import click

from webhook.cli.options import output_option, with_settings
from webhook.engine.modes import no_such_rule
from webhook.engine.settings import Settings
from webhook.runtime.engines import build_engine
from webhook.runtime.settings import RULE_SETTINGS
from webhook.syntax.text import quote


@click.command()
@click.argument("rule_id", metavar="[ID]", required=False, help="Print this rule's page.")
@output_option("text", "json")
@with_settings(RULE_SETTINGS)
def rules(rule_id: str | None, output: str, settings: Settings) -> None:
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
