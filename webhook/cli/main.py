"""The `gatehouse` command."""

import sys
import traceback
from typing import Annotated

import typer

from webhook.cli import cluster, daemons, files, registration, rules
from webhook.cli.options import go_style_booleans, with_settings
from webhook.engine.errors import InputError
from webhook.packs import PACKS
from webhook.runtime.settings import FILE_SETTINGS, RULE_SETTINGS, SERVE_SETTINGS, SYNCS
from webhook.syntax.text import printable

# Plain help, because the boxed kind cuts long flags short.
app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(with_settings(daemons.serve, SERVE_SETTINGS))
app.command()(with_settings(registration.registration, RULE_SETTINGS))
app.command()(with_settings(files.check, FILE_SETTINGS))
app.command()(with_settings(files.mutate, FILE_SETTINGS))
app.command()(with_settings(files.explain, FILE_SETTINGS))
app.command()(with_settings(cluster.audit, RULE_SETTINGS))
app.command()(with_settings(rules.rules, RULE_SETTINGS))
app.command()(cluster.snapshot)
for command in (each for pack in PACKS for each in pack.commands):
    app.command()(command)
syncs = typer.Typer(rich_markup_mode=None, help="Do an operator's work, in a cluster that does not run it.")
for sync in SYNCS:
    syncs.command(sync.name, help=sync.summary)(daemons.sync_command(sync))
app.add_typer(syncs, name="sync")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gatehouse {version('gatehouse')}")
        raise typer.Exit


@app.callback(help=f"Defaults and checks for {', '.join(pack.covers for pack in PACKS if pack.covers)}.")
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Exists only to take the option, whose callback does the work."""


def main() -> None:
    try:
        sys.exit(app(go_style_booleans(sys.argv[1:]) or ["--help"], prog_name="gatehouse", standalone_mode=False))
    except (InputError, typer.TyperException) as error:
        message = error.format_message() if isinstance(error, typer.TyperException) else str(error)
        print(f"gatehouse: {printable(message)}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        # Python would exit with 1, which means "denied". The frames alone: an error's text may quote the input.
        cause = (
            "out of memory"
            if isinstance(error, MemoryError)
            else f"internal error {type(error).__name__}; please report it"
        )
        print(*traceback.format_tb(error.__traceback__, -5), f"gatehouse: {cause}", sep="", file=sys.stderr)
        sys.exit(2)
