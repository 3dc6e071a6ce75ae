"""The `gatehouse` command. Each subcommand imports what it needs when it runs, so the offline ones start quickly."""

import sys
from typing import Annotated

import typer

from webhook.cli import catalog, files, registration, serve
from webhook.cli.options import go_style_booleans, with_settings
from webhook.core.errors import InputError
from webhook.core.text import printable

# Plain help, because the boxed kind cuts long flags short.
app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(with_settings(serve.serve))
app.command()(with_settings(registration.registration))
app.command()(with_settings(files.check))
app.command()(with_settings(files.mutate))
app.command()(with_settings(files.explain))
app.command()(with_settings(files.rules))
app.command()(catalog.catalog)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gatehouse {version('gatehouse')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Defaults and checks for Config Connector, Tailscale, External Secrets and Teleport resources."""


def main() -> None:
    try:
        sys.exit(app(go_style_booleans(sys.argv[1:]) or ["--help"], prog_name="gatehouse", standalone_mode=False))
    except (InputError, typer.TyperException) as error:
        message = error.format_message() if isinstance(error, typer.TyperException) else str(error)
        print(f"gatehouse: {printable(message)}", file=sys.stderr)
        sys.exit(2)
