"""`gatehouse explain`."""

import sys
from typing import Annotated, Literal

import typer

from webhook.cli.inputs import OUTPUT, Inputs
from webhook.engine.settings import Settings
from webhook.packs import PACKS


def explain(*, inputs: Inputs, output: Annotated[Literal["text", "json"], OUTPUT] = "text", settings: Settings) -> None:
    """Show where each cloud resource will be created, and why. With --old, also what changes.

    Findings go to standard error, and the exit code is check's.
    """
    from webhook.cli import terminal
    from webhook.reports import placements

    run = inputs.evaluate(settings)
    found = [
        (outcome, placement if inputs.old else placement._replace(action=""))
        for outcome in (*run.deployed, *run.removed)
        for pack in PACKS
        if (placement := pack.explain(settings, outcome.verdict))
    ]
    terminal.write(
        sys.stdout, placements.as_json_report(found, run) if output == "json" else placements.as_table(found)
    )
    if run.outcomes and not found:
        terminal.write(sys.stderr, "None of the objects is a cloud resource that Gatehouse knows.\n")
    terminal.write_findings(run)
    raise typer.Exit(run.exit_code)
