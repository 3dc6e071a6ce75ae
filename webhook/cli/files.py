"""`gatehouse check`, `mutate`, `explain` and `rules`: the commands that need no cluster."""

import sys
from typing import Annotated, Literal

import typer

from webhook.cli.settings import RuleSettings

Paths = Annotated[
    list[str] | None, typer.Argument(metavar="PATH", help="Manifests: files, folders, or - for standard input.")
]
Filenames = Annotated[list[str] | None, typer.Option("--filename", "-f", metavar="PATH", help="A PATH, as in kubectl.")]
# Accepted because kubectl needs it. Folders are always read to the bottom.
Recursive = Annotated[bool, typer.Option("--recursive", "-R", hidden=True)]
Facts = Annotated[
    list[str] | None,
    typer.Option("--facts", metavar="PATH", help="More objects for the rules to read, such as Namespaces. Repeatable."),
]
Old = Annotated[
    list[str] | None,
    typer.Option("--old", metavar="PATH", help="Judge the files as updates of this earlier tree. Repeatable."),
]
Namespace = Annotated[
    str, typer.Option("--namespace", "-n", metavar="NAME", help="The namespace of objects that name none.")
]
Exclude = Annotated[
    list[str] | None,
    typer.Option("--exclude", metavar="GLOB", help="In folders, leave out these files and folders. Repeatable."),
]
_OUTPUT = typer.Option("--output", "-o", help="The format.")


def check(
    paths: Paths = None,
    *,
    filenames: Filenames = None,
    recursive: Recursive = False,
    facts: Facts = None,
    old: Old = None,
    namespace: Namespace = "",
    exclude: Exclude = None,
    output: Annotated[Literal["text", "json", "junit", "sarif", "github"], _OUTPUT] = "text",
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    rule_settings: RuleSettings,
) -> None:
    """Default and validate manifests, as the webhook would.

    Exits with 0 when they are clean, 1 for violations, and 2 when something could not be evaluated.
    """
    from webhook.cli import terminal
    from webhook.cli.engines import build_engine
    from webhook.cli.inputs import Inputs, without_collector
    from webhook.offline.reports import github, json, text

    engine = build_engine(rule_settings)
    with without_collector():
        run = Inputs.of(paths, filenames, facts, old, namespace, exclude).evaluate(engine, strict=strict)
        if output == "junit":
            from webhook.offline.reports import junit

            report = junit.report(run)
        elif output == "sarif":
            from webhook.offline.reports import sarif

            report = sarif.report(run, engine.active_rules)
        elif output == "text":
            report = text.report(run, terminal.paint_for(sys.stdout))
        else:
            report = json.report(run) if output == "json" else github.report(run)
    terminal.write(sys.stdout, report)
    raise typer.Exit(run.exit_code)


def mutate(
    paths: Paths = None,
    *,
    filenames: Filenames = None,
    recursive: Recursive = False,
    facts: Facts = None,
    old: Old = None,
    namespace: Namespace = "",
    exclude: Exclude = None,
    output: Annotated[Literal["yaml", "json"], _OUTPUT] = "yaml",
    diff: Annotated[bool, typer.Option("--diff", help="Print only what the defaults change.")] = False,
    rule_settings: RuleSettings,
) -> None:
    """Print manifests with their defaults filled in.

    Findings go to standard error. Unless every object is admitted, nothing is printed and the exit code is check's.
    """
    from webhook.cli import terminal
    from webhook.cli.engines import build_engine
    from webhook.cli.inputs import Inputs, without_collector
    from webhook.offline.reports import defaults

    with without_collector():
        run = Inputs.of(paths, filenames, facts, old, namespace, exclude).evaluate(build_engine(rule_settings))
        terminal.write_findings(run)
        if run.exit_code:
            raise typer.Exit(run.exit_code)
        if output == "json":
            report = defaults.diff_as_json(run) if diff else defaults.objects_as_json(run)
        else:
            paint = terminal.paint_for(sys.stdout)
            report = defaults.diff_as_text(run, paint) if diff else defaults.objects_as_yaml(run)
    terminal.write(sys.stdout, report)


def explain(
    paths: Paths = None,
    *,
    filenames: Filenames = None,
    recursive: Recursive = False,
    facts: Facts = None,
    old: Old = None,
    namespace: Namespace = "",
    exclude: Exclude = None,
    output: Annotated[Literal["text", "json"], _OUTPUT] = "text",
    rule_settings: RuleSettings,
) -> None:
    """Show where each Config Connector resource will be created, and why.

    Findings go to standard error, and the exit code is check's.
    """
    from webhook.cli import terminal
    from webhook.cli.engines import build_engine, load_catalog
    from webhook.cli.inputs import Inputs, without_collector
    from webhook.offline.reports import placements

    catalog = load_catalog(rule_settings)
    with without_collector():
        run = Inputs.of(paths, filenames, facts, old, namespace, exclude).evaluate(build_engine(rule_settings, catalog))
        found = placements.placements_in(run, catalog)
        report = placements.as_json_report(found, run) if output == "json" else placements.as_table(found)
    terminal.write(sys.stdout, report)
    if run.outcomes and not found:
        terminal.write(sys.stderr, "None of the objects is a Config Connector resource that the catalog knows.\n")
    terminal.write_findings(run)
    raise typer.Exit(run.exit_code)


def rules(*, output: Annotated[Literal["text", "json"], _OUTPUT] = "text", rule_settings: RuleSettings) -> None:
    """List the rules with their modes."""
    from webhook.cli import terminal
    from webhook.cli.engines import build_engine
    from webhook.offline.reports.rules import as_json_report, as_table

    engine = build_engine(rule_settings)
    terminal.write(sys.stdout, as_json_report(engine) if output == "json" else as_table(engine))
