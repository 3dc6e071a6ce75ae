"""The commands that read a cluster from outside: `audit` and `snapshot`."""

import sys
import time
from functools import partial
from typing import TYPE_CHECKING, get_args

import click

from webhook.cli.inputs import checked_namespace
from webhook.cli.options import PATH_AS_TEXT, STRICT, output_option, with_settings
from webhook.engine.errors import InputError
from webhook.engine.settings import Settings
from webhook.reports import Format
from webhook.runtime.engines import build_engine
from webhook.runtime.settings import RULE_SETTINGS
from webhook.syntax.text import printable

if TYPE_CHECKING:
    from webhook.reports.results import Run

_KUBECONFIG = click.option(
    "--kubeconfig",
    type=PATH_AS_TEXT,
    metavar="FILE",
    default="",
    help="Reach the cluster with this file. By default, as kubectl would.",
)


@click.command()
@_KUBECONFIG
def snapshot(kubeconfig: str) -> None:
    """Print what `check --facts` needs to know of a cluster.

    Exits with 2 when a kind could not be listed, after printing the rest.
    """
    import asyncio

    from webhook.cli import terminal
    from webhook.commands.snapshot import Snapshot

    taken = asyncio.run(Snapshot.take(kubeconfig, build_engine(Settings())))
    terminal.write(sys.stdout, taken.as_json())
    terminal.write(sys.stderr, "".join(f"gatehouse: {note}\n" for note in dict.fromkeys(taken.notes)))
    if taken.gaps:
        raise InputError(f"the snapshot is incomplete: {printable('; '.join(taken.gaps))}")


@click.command()
@click.argument("wanted", metavar="[KIND/NAME]", required=False, help="Only say why this object is stuck.")
@_KUBECONFIG
@click.option(
    "--namespace",
    "-n",
    metavar="NAME",
    default="",
    help="Only this namespace. By default all, or kubectl's for KIND/NAME.",
)
@output_option(*get_args(Format))
@STRICT
@with_settings(RULE_SETTINGS)
def audit(wanted: str | None, kubeconfig: str, namespace: str, output: Format, strict: bool, settings: Settings) -> int:
    """List the stored objects that break a rule, and why objects are stuck. It only reads the cluster.

    Exits with 0 when they are clean, 1 for violations, and 2 when something could not be listed.
    """
    import asyncio

    from webhook.cli import terminal
    from webhook.commands.audit import audit
    from webhook.commands.audit_object import audit_object
    from webhook.kube.listing import connect

    engine, progress, namespace = build_engine(settings), partial(terminal.bar, "Listing"), checked_namespace(namespace)
    terminal.write_notices(engine)

    async def read() -> tuple["Run", list[str]]:
        async with connect(kubeconfig) as lister:
            if wanted is not None:
                return await audit_object(engine, lister, wanted, namespace, time.time(), strict=strict), []
            return await audit(engine, lister, namespace, progress, time.time(), strict=strict)

    run, notes = asyncio.run(read())
    terminal.write(sys.stderr, "".join(f"gatehouse: {note}\n" for note in notes))
    terminal.write_report(run, output)
    return run.exit_code
