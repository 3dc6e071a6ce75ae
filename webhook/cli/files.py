"""The commands on files: `check`, `mutate` and `explain`."""

import sys
from pathlib import Path
from typing import get_args

import click

from webhook.cli.inputs import SINCE, Inputs, with_inputs
from webhook.cli.options import PATH, STRICT, output_option, with_settings
from webhook.engine.settings import Settings
from webhook.packs import PACKS
from webhook.reports import Format
from webhook.runtime.settings import FILE_SETTINGS


@click.command()
@with_inputs
@SINCE
@output_option(*get_args(Format))
@STRICT
@click.option("--markdown-file", type=PATH, metavar="FILE", help="Also write the Markdown report here.")
@with_settings(FILE_SETTINGS)
def check(
    inputs: Inputs, since: str | None, output: Format, strict: bool, markdown_file: Path | None, settings: Settings
) -> int:
    """Default and validate manifests, as the webhook would.

    Exits with 0 when they are clean, 1 for violations, and 2 when something could not be evaluated.
    """
    from webhook.cli import terminal

    run = inputs.evaluate(settings, since=since, strict=strict)
    terminal.write_report(run, output)
    if markdown_file:
        terminal.save_report(run, "markdown", markdown_file)
    return run.exit_code


@click.command()
@with_inputs
@output_option("yaml", "json")
@click.option("--diff", is_flag=True, help="Print only what the defaults change.")
@with_settings(FILE_SETTINGS)
def mutate(inputs: Inputs, output: str, diff: bool, settings: Settings) -> int:
    """Print manifests with their defaults filled in.

    Findings go to standard error. Unless every object is admitted, nothing is printed and the exit code is check's.
    """
    from webhook.cli import terminal
    from webhook.reports import defaults

    run = inputs.evaluate(settings, for_printing=True)
    terminal.write_findings(run)
    if run.exit_code:
        return run.exit_code
    if output == "json":
        report = defaults.diff_as_json(run) if diff else defaults.objects_as_json(run)
    else:
        report = defaults.diff_as_text(run, terminal.paint_for(sys.stdout)) if diff else defaults.objects_as_yaml(run)
    terminal.write(sys.stdout, report)
    return 0


@click.command()
@with_inputs
@SINCE
@output_option("text", "json")
@with_settings(FILE_SETTINGS)
def explain(inputs: Inputs, since: str | None, output: str, settings: Settings) -> int:
    """Show where each cloud resource will be created, and why. With --since or --old, the table has only what changes.

    Findings go to standard error, and the exit code is check's.
    """
    from webhook.cli import terminal
    from webhook.reports import placements

    run = inputs.evaluate(settings, since=since)
    found = list(placements.explained(run, PACKS, settings, with_unchanged=output == "json" and since is None))
    terminal.write(
        sys.stdout, placements.as_json_report(found, run) if output == "json" else placements.as_table(found)
    )
    if run.plan and not found:
        terminal.write(sys.stderr, "No cloud resource that Gatehouse knows is changed.\n")
    elif run.outcomes and not found:
        terminal.write(sys.stderr, "None of the objects is a cloud resource that Gatehouse knows.\n")
    terminal.write_findings(run)
    return run.exit_code
