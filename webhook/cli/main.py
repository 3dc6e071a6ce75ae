"""The `gatehouse` command."""

import sys
from typing import Annotated

import typer

from webhook.cli import catalog, check, explain, mutate, registration, rules, serve
from webhook.cli.options import go_style_booleans, with_settings
from webhook.engine.errors import InputError
from webhook.runtime.settings import RULE_SETTINGS, SERVE_SETTINGS
from webhook.syntax.text import printable

# Plain help, because the boxed kind cuts long flags short.
app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(with_settings(serve.serve, SERVE_SETTINGS))
for command in (registration.registration, check.check, mutate.mutate, explain.explain, rules.rules):
    app.command()(with_settings(command, RULE_SETTINGS))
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
