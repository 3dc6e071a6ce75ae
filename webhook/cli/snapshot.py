"""`gatehouse snapshot`."""

import sys
from typing import Annotated

import typer

from webhook.engine.errors import InputError
from webhook.engine.settings import Settings
from webhook.runtime.engines import build_engine

Kubeconfig = Annotated[
    str, typer.Option(metavar="FILE", help="Reach the cluster with this file. By default, as kubectl would.")
]


def snapshot(kubeconfig: Kubeconfig = "") -> None:
    """Print what `check --facts` needs to know of a cluster.

    Exits with 2 when a kind may not be listed, after printing the rest.
    """
    import asyncio

    from webhook.cli import terminal
    from webhook.commands.snapshot import Snapshot

    taken = asyncio.run(Snapshot.take(kubeconfig, build_engine(Settings())))
    terminal.write(sys.stdout, taken.as_json())
    terminal.write(sys.stderr, "".join(f"gatehouse: {note}\n" for note in dict.fromkeys(taken.notes)))
    if taken.forbidden:
        raise InputError(f"the snapshot is incomplete: this account may not list {', '.join(taken.forbidden)}")
