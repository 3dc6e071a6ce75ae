"""`gatehouse check`."""

from typing import Annotated

import typer

from webhook.cli.inputs import OUTPUT, Inputs
from webhook.engine.settings import Settings
from webhook.reports import Format


def check(
    *,
    inputs: Inputs,
    output: Annotated[Format, OUTPUT] = "text",
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    settings: Settings,
) -> None:
    """Default and validate manifests, as the webhook would.

    Exits with 0 when they are clean, 1 for violations, and 2 when something could not be evaluated.
    """
    from webhook.cli import terminal

    run = inputs.evaluate(settings, strict=strict)
    terminal.write_report(run, output)
    raise typer.Exit(run.exit_code)
