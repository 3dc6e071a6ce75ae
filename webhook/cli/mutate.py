"""`gatehouse mutate`."""

import sys
from typing import Annotated, Literal

import typer

from webhook.cli.inputs import OUTPUT, Inputs
from webhook.engine.settings import Settings


def mutate(
    *,
    inputs: Inputs,
    output: Annotated[Literal["yaml", "json"], OUTPUT] = "yaml",
    diff: Annotated[bool, typer.Option("--diff", help="Print only what the defaults change.")] = False,
    settings: Settings,
) -> None:
    """Print manifests with their defaults filled in.

    Findings go to standard error. Unless every object is admitted, nothing is printed and the exit code is check's.
    """
    from webhook.cli import terminal
    from webhook.reports import defaults

    # What is printed may still go through Flux or envsubst, which may have a value for `${NAME:=x}`.
    run = inputs.evaluate(settings, variable_defaults=False)
    terminal.write_findings(run)
    if run.exit_code:
        raise typer.Exit(run.exit_code)
    if output == "json":
        report = defaults.diff_as_json(run) if diff else defaults.objects_as_json(run)
    else:
        report = defaults.diff_as_text(run, terminal.paint_for(sys.stdout)) if diff else defaults.objects_as_yaml(run)
    terminal.write(sys.stdout, report)
