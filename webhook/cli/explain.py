"""`gatehouse explain`."""

import sys
from typing import Annotated, Literal

import typer

from webhook.cli.inputs import OUTPUT, Inputs
from webhook.engine.settings import Settings
from webhook.packs.config_connector.settings import ConfigConnectorSettings


def explain(*, inputs: Inputs, output: Annotated[Literal["text", "json"], OUTPUT] = "text", settings: Settings) -> None:
    """Show where each Config Connector resource will be created, and why. With --old, also what changes.

    Findings go to standard error, and the exit code is check's.
    """
    from webhook.cli import terminal
    from webhook.offline.reports import placements

    run = inputs.evaluate(settings)
    found = placements.placements_in(run, settings[ConfigConnectorSettings].loaded_catalog, compare=bool(inputs.old))
    terminal.write(
        sys.stdout, placements.as_json_report(found, run) if output == "json" else placements.as_table(found)
    )
    if run.outcomes and not found:
        terminal.write(sys.stderr, "None of the objects is a Config Connector resource that the catalog knows.\n")
    terminal.write_findings(run)
    raise typer.Exit(run.exit_code)
