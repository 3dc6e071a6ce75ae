"""The `gatehouse` command."""

import sys
from functools import partial

import click

from webhook.cli import cluster, completion, daemons, files, registration, rules
from webhook.cli.options import go_style_booleans
from webhook.engine.errors import InputError
from webhook.packs import PACKS
from webhook.syntax.text import printable

_INTERRUPTED = 130
# The name of the shell may be left out.
_for_a_shell = partial(click.option, metavar="[SHELL]", is_flag=False, flag_value="", expose_value=False)


@click.group(
    commands=[
        *(files.check, files.mutate, files.explain, cluster.audit, cluster.snapshot, rules.rules),
        *(daemons.serve, daemons.syncs, registration.registration),
        *(command for pack in PACKS for command in pack.commands),
    ],
    help=f"Defaults and checks for {', '.join(pack.covers for pack in PACKS if pack.covers)}.",
)
@click.version_option(package_name="gatehouse", message="%(prog)s %(version)s", help="Print the version and exit.")
@_for_a_shell("--install-completion", callback=completion.install, help="Set up completion, by default for this shell.")
@_for_a_shell("--show-completion", callback=completion.show, help="Print the script that completes commands.")
def app() -> None:
    """What a command returns is the exit code."""


def main() -> None:
    try:
        sys.exit(app(go_style_booleans(sys.argv[1:]) or ["--help"], prog_name="gatehouse", standalone_mode=False))
    except (InputError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        print(f"gatehouse: {printable(message)}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        if isinstance(error.__cause__, KeyboardInterrupt):
            sys.exit(_INTERRUPTED)
        import traceback

        # Python would exit with 1, which means "denied". The frames alone: an error's text may quote the input.
        cause = (
            "out of memory"
            if isinstance(error, MemoryError)
            else f"internal error {type(error).__name__}; please report it"
        )
        print(*traceback.format_tb(error.__traceback__, -5), f"gatehouse: {cause}", sep="", file=sys.stderr)
        sys.exit(2)
